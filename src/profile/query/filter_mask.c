/* Works out a filter for each context, function and stack. selection.h has the types. */
#include "profile/query/selection.h"
#include "profile/store.h"

/* Each pane and band of a screen makes a mask, and in a large profile two of its parts are slow. */
struct cached_part {
	uint64_t revision;
	key_vector question; /* all of the filter that it depends on */
	VECTOR(bool) passes;
};

struct mask_cache {
	struct cached_part contexts, stacks;
};

struct mask_cache *mask_cache_new(void)
{
	return memory_new(struct mask_cache);
}

static void cached_part_free(struct cached_part *part)
{
	vector_free(&part->question);
	vector_free(&part->passes);
}

void mask_cache_delete(struct mask_cache *cache)
{
	if (!cache)
		return;
	cached_part_free(&cache->contexts);
	cached_part_free(&cache->stacks);
	free(cache);
}

static void add_keys(key_vector *question, const key_vector *keys)
{
	vector_push(question, keys ? keys->count : UINT64_MAX);
	if (keys)
		vector_append(question, keys->items, keys->count);
}

/* Takes the question. If it returns true, the caller fills in the zeroed answer. */
static bool must_renew(struct cached_part *part, const struct profile *profile, key_vector question,
		       size_t count)
{
	bool holds = part->revision == profile->revision && part->passes.count == count &&
		     part->question.count == question.count &&
		     !memcmp(part->question.items, question.items,
			     question.count * sizeof(*question.items));

	vector_free(&part->question);
	part->question = question;
	part->revision = profile->revision;
	if (!holds)
		part->passes.count = 0;
	vector_extend(&part->passes, count, 0);
	return !holds;
}

static struct map64 set_of(const key_vector *keys)
{
	struct map64 set = { 0 };

	if (keys)
		vector_for_each(key, keys)
			map64_set(&set, *key, 1);
	return set;
}

static void find_contexts(const struct profile *profile, const struct filter *filter, bool *passes)
{
	const key_vector *picks = filter->picks[AXIS_THREAD];
	const struct dimension *grouping = dimension_at(filter->grouping);
	AUTO_MAP64 struct map64 threads = set_of(picks);
	AUTO_MAP64 struct map64 hidden = set_of(filter->hidden_threads);
	AUTO_MAP64 struct map64 objects = set_of(filter->objects);
	/* By thread: a context whose answer holds for all of the thread's, plus 1. */
	AUTO_FREE uint32_t *models = memory_new_array(uint32_t, profile->threads.count);
	bool goes_by_thread = !filter_splits_threads(filter);

	for (uint32_t id = 0; id < profile->contexts.count; id++) {
		uint32_t thread = profile->contexts.items[id].thread;

		if (models[thread]) {
			passes[id] = passes[models[thread] - 1];
			continue;
		}
		passes[id] = (!picks || map64_get(&threads, grouping->key(profile, id)) != NO_ID) &&
			     (!filter->objects ||
			      map64_get(&objects, profile_context(profile, id).object) != NO_ID) &&
			     map64_get(&hidden, thread) == NO_ID;
		if (goes_by_thread)
			models[thread] = id + 1;
	}
}

static bool *mask_of_contexts(const struct profile *profile, const struct filter *filter)
{
	struct cached_part *part = &profile->masks->contexts;
	size_t count = profile->contexts.count;
	key_vector question = { 0 };

	if (!filter_narrows_threads(filter))
		return memset(memory_resize(NULL, count, sizeof(bool)), true, count);
	vector_push(&question, filter->grouping);
	add_keys(&question, filter->picks[AXIS_THREAD]);
	add_keys(&question, filter->hidden_threads);
	add_keys(&question, filter->objects);
	if (must_renew(part, profile, question, count))
		find_contexts(profile, filter, part->passes.items);
	return memory_copy(part->passes.items, count);
}

/* A parent's id is below its children's, so one pass over the calls and one over the nodes do. */
static void find_stacks_under(const struct profile *profile, const key_vector *functions,
			      bool *is_under)
{
	const struct call_node *nodes = profile->tree.nodes.items;
	const struct call *calls = profile->tree.calls.items;
	size_t count = profile->tree.nodes.count;
	AUTO_FREE bool *is_wanted = memory_new_array(bool, profile->functions.count);
	AUTO_FREE bool *has_wanted = memory_new_array(bool, profile->tree.calls.count);

	vector_for_each(function, functions)
		is_wanted[*function] = true;
	for (size_t id = NO_CALL + 1; id < profile->tree.calls.count; id++)
		has_wanted[id] = has_wanted[calls[id].outer] | is_wanted[calls[id].function];
	for (size_t id = ROOT_NODE + 1; id < count; id++)
		is_under[id] = is_under[nodes[id].parent] | has_wanted[nodes[id].call];
}

static bool *mask_of_stacks(const struct profile *profile, const key_vector *functions)
{
	struct cached_part *part = &profile->masks->stacks;
	key_vector question = { 0 };

	add_keys(&question, functions);
	if (must_renew(part, profile, question, profile->tree.nodes.count))
		find_stacks_under(profile, functions, part->passes.items);
	return memory_copy(part->passes.items, part->passes.count);
}

static bool *mask_of_functions(const struct profile *profile, const struct filter *filter)
{
	const key_vector *const *picks = filter->picks;
	AUTO_MAP64 struct map64 binaries = set_of(picks[AXIS_BINARY]);
	AUTO_MAP64 struct map64 functions = set_of(picks[AXIS_FUNCTION]);
	bool *passes = memory_new_array(bool, profile->functions.count);

	for (uint32_t id = 0; id < profile->functions.count; id++) {
		uint32_t binary = profile->functions.items[id].binary;

		passes[id] = (!picks[AXIS_BINARY] || map64_get(&binaries, binary) != NO_ID) &&
			     (!picks[AXIS_FUNCTION] || map64_get(&functions, id) != NO_ID);
	}
	return passes;
}

struct filter_mask filter_mask_make(const struct profile *profile, const struct filter *filter)
{
	return (struct filter_mask){
		.profile = profile,
		.tree = &profile->tree,
		.contexts = mask_of_contexts(profile, filter),
		.functions = mask_of_functions(profile, filter),
		.stacks = filter->under ? mask_of_stacks(profile, filter->under) : NULL,
		.passes_all = !filter_narrows_threads(filter) && !filter_narrows_code(filter) &&
			      !filter->under,
	};
}

void filter_mask_free(struct filter_mask *mask)
{
	free(mask->contexts);
	free(mask->functions);
	free(mask->stacks);
}
