#include "profile/query/own_callers.h"

#include "base/qualified_name.h"
#include "profile/query/code_origin.h"
#include "profile/store.h"

/* By call: the innermost own function of its frame up to there, or NO_ID. The caller frees it. */
static uint32_t *find_owners_of_calls(const struct profile *profile)
{
	const struct call *calls = profile->tree.calls.items;
	AUTO_FREE bool *is_own = memory_new_array(bool, profile->binaries.count);
	uint32_t *owners = memory_new_array(uint32_t, profile->tree.calls.count);

	for (size_t id = 0; id < profile->binaries.count; id++)
		is_own[id] = profile->binaries.items[id].language != LANGUAGE_NATIVE &&
			     binary_origin(profile, id) == ORIGIN_PROGRAM;
	owners[NO_CALL] = NO_ID;
	for (size_t id = NO_CALL + 1; id < profile->tree.calls.count; id++) {
		const struct function_record *function =
			&profile->functions.items[calls[id].function];

		owners[id] = is_own[function->binary] && function->naming != FUNCTION_NOT_FOUND ?
				     calls[id].function :
				     owners[calls[id].outer];
	}
	return owners;
}

/* The same by stack. */
static uint32_t *find_owners(const struct profile *profile)
{
	const struct call_node *nodes = profile->tree.nodes.items;
	AUTO_FREE uint32_t *of_call = find_owners_of_calls(profile);
	uint32_t *owners = memory_new_array(uint32_t, profile->tree.nodes.count);

	owners[ROOT_NODE] = NO_ID;
	for (size_t id = ROOT_NODE + 1; id < profile->tree.nodes.count; id++) {
		uint32_t own = of_call[nodes[id].call];

		owners[id] = own != NO_ID ? own : owners[nodes[id].parent];
	}
	return owners;
}

/* Boyer and Moore's majority vote, with weights. A second pass confirms its candidate. */
struct vote {
	uint64_t lead, all, for_candidate;
};

id_vector own_callers_find(const struct selection *selection, const struct filter *filter)
{
	const struct profile *profile = selection->profile;
	id_vector candidates = { 0 };

	if (!profile_has_languages(profile))
		return candidates;
	AUTO_FILTER_MASK struct filter_mask mask = filter_mask_make(profile, filter);
	AUTO_FREE uint32_t *owners = find_owners(profile);
	AUTO_FREE struct vote *votes = memory_new_array(struct vote, profile->functions.count);

	vector_extend(&candidates, profile->functions.count, 0xff);
	selection_for_each(entry, selection) {
		uint32_t *candidate = &candidates.items[entry->function];
		struct vote *vote = &votes[entry->function];
		uint64_t weight = filter_mask_counts(&mask, entry) ? entry->amount.weight : 0;

		vote->all += weight;
		if (*candidate == owners[entry->what.stack]) {
			vote->lead += weight;
		} else if (vote->lead >= weight) {
			vote->lead -= weight;
		} else {
			*candidate = owners[entry->what.stack];
			vote->lead = weight - vote->lead;
		}
	}
	selection_for_each(entry, selection)
		if (candidates.items[entry->function] == owners[entry->what.stack] &&
		    filter_mask_counts(&mask, entry))
			votes[entry->function].for_candidate += entry->amount.weight;
	for (size_t id = 0; id < candidates.count; id++)
		if (candidates.items[id] == id || votes[id].for_candidate <= votes[id].all / 2)
			candidates.items[id] = NO_ID;
	return candidates;
}

struct cell own_caller_cell(const struct profile *profile, uint32_t function, struct table *table)
{
	const char *name = profile_function_name(profile, function);
	const char *file = profile_binary_name(profile, profile_function_binary(profile, function));

	return qualified_name_is_generic(name) ? table_text(table, "%s@%s", name, file) :
						 cell_text(name);
}
