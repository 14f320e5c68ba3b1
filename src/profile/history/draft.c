#include "profile/history/draft.h"

#include <malloc.h>

#include "profile/history/budget.h"
#include "profile/history/coarsen.h"
#include "profile/history/stack_folder.h"
#include "profile/history/stack_sweep.h"
#include "profile/history/thin_tracks.h"
#include "profile/history/thin_waits.h"
#include "profile/store.h"

/* A coarse entry, with its share of keys and checkpoints. */
#define BYTES_PER_ENTRY 44
/* Each thread's total takes one. A build has so many threads that none would be left for code. */
#define ENTRIES_PER_THREAD 5

static void make_room_for_stacks(struct profile *profile)
{
	size_t most = profile->stacks.count;

	vector_for_each(measure, &profile->measures)
		most += measure->log.keys.count * STACKS_ADDED_BY_SHORTENING;
	vector_reserve(&profile->stacks, most);
	vector_reserve(&profile->tree.nodes, most);
}

void draft_init(struct draft *draft, struct profile *profile, struct draft_plan plan)
{
	/* Queries put in order what came late. From here on they find nothing to move. */
	vector_for_each(measure, &profile->measures) {
		sample_log_settle(&measure->log);
		live_blocks_settle(&measure->live);
	}
	wait_log_settle(&profile->waits, false);
	if (plan.samples)
		make_room_for_stacks(profile);
	*draft = (struct draft){ plan,
				 memory_copy(profile, sizeof(*profile)),
				 memory_new(struct profile),
				 &profile->coarse_contexts,
				 &profile->stack_index,
				 profile->stacks };
}

static size_t exact_samples_from(const struct profile *profile, uint64_t time)
{
	size_t count = 0;

	vector_for_each(measure, &profile->measures)
		count += measure->log.samples.count - MAX(sample_log_position(&measure->log, time),
							  measure->log.coarse.amounts.count);
	return count;
}

/* The border of a slice from which a third of the samples that are still exact stay so. */
static uint64_t choose_cut(const struct profile *profile)
{
	uint64_t low = profile->coarse_until / TIMELINE_SLICE;
	uint64_t high = profile->end_time / TIMELINE_SLICE;
	size_t kept = exact_samples_from(profile, 0) / 3;

	while (low < high) {
		uint64_t middle = low + (high - low) / 2;

		if (exact_samples_from(profile, middle * TIMELINE_SLICE) > kept)
			low = middle + 1;
		else
			high = middle;
	}
	return low * TIMELINE_SLICE;
}

/* For each measure that has samples, and for the waits. */
static struct coarse_limits share_limits(const struct draft *draft)
{
	size_t sampled = 0;

	vector_for_each(old, &draft->old->measures)
		sampled += old->log.samples.count || old->log.count;
	sampled = MAX(sampled, 1);
	size_t all = draft->plan.samples / BYTES_PER_ENTRY / sampled;

	return (struct coarse_limits){
		CLAMP(draft->old->threads.count * ENTRIES_PER_THREAD, all / 6, all / 2),
		draft->plan.stacks / BYTES_PER_STACK / (sampled + !!draft->old->waits.keys.count)
	};
}

static void coarsen_blocks(const struct draft *draft, const struct measure *old,
			   struct measure *measure, struct coarse_limits most)
{
	size_t pieces = draft->plan.stacks ?
				stack_sweep_affordable_keys(draft, &old->log, most.stacks) :
				SIZE_MAX;

	measure->live = live_blocks_coarsened(&old->live, &old->log, &measure->log,
					      MAX(draft->cut, coarse_time_end(&old->log.coarse)),
					      MIN(pieces, most.entries));
}

static void make_measures(struct draft *draft, struct coarse_limits most)
{
	vector_for_each(old, &draft->old->measures) {
		struct measure measure = { old->record };

		if (old->record.heap == HEAP_LIVE)
			coarsen_blocks(draft, old, &measure, most);
		else
			coarsen_measure(draft, old, &measure, most);
		vector_push(&draft->parts->measures, measure);
	}
}

/* The result has the profile's nodes, and more. */
static struct call_tree grow_tree(const struct draft *draft)
{
	struct profile growing = *draft->old;

	growing.stacks = draft->stacks;
	growing.tree = call_tree_with_calls_of(&draft->old->tree);
	growing.tree.nodes = draft->old->tree.nodes;
	tree_growth_advance(&growing, SIZE_MAX);
	return growing.tree;
}

static void make_samples(struct draft *draft)
{
	struct profile *parts = draft->parts;
	struct coarse_limits most = share_limits(draft);
	size_t most_wait_keys =
		draft->plan.stacks ? stack_sweep_affordable_waits(draft, most.stacks) : SIZE_MAX;

	draft->cut = choose_cut(draft->old);
	parts->waits = thin_waits(&draft->old->waits, draft->old->end_time, draft->plan.samples / 4,
				  most_wait_keys);
	make_measures(draft, most);
	parts->tree = grow_tree(draft);
	const struct call_node *nodes = parts->tree.nodes.items;

	parts->tree.nodes = (typeof(parts->tree.nodes)){ 0 };
	if (draft->plan.stacks) {
		/* The new stacks should not come on top of what has been freed. */
		malloc_trim(0);
		stack_sweep(draft, nodes);
	}
	vector_for_each(measure, &parts->measures)
		tally_prepare(&measure->log);
}

void draft_make(struct draft *draft)
{
	if (draft->plan.samples)
		make_samples(draft);
	if (draft->plan.points)
		vector_for_each(track, &draft->old->tracks)
			vector_push(&draft->parts->tracks, thin_track(track));
}

static void take_added_stacks(struct draft *draft, struct profile *profile)
{
	struct call_tree *tree = &draft->parts->tree;

	profile->loose_stacks += draft->stacks.count - profile->stacks.count;
	profile->stacks.count = profile->tree.nodes.count = draft->stacks.count;
	SWAP(profile->tree.calls, tree->calls);
	SWAP(profile->tree.call_ids, tree->call_ids);
	SWAP(profile->tree.path, tree->path);
	SWAP(profile->tree.innermost, tree->innermost);
}

static void take_swept_stacks(struct profile *parts, struct profile *profile)
{
	SWAP(profile->stacks, parts->stacks);
	SWAP(profile->own_stacks, parts->own_stacks);
	SWAP(profile->names, parts->names);
	SWAP(profile->tree, parts->tree);
	profile->indexed_stacks = profile->stacks.count;
	profile->loose_stacks = 0;
}

static void exchange_samples(struct draft *draft, struct profile *profile)
{
	struct profile *parts = draft->parts;

	for (size_t id = 0; id < parts->measures.count; id++) {
		struct measure *own = &profile->measures.items[id];

		SWAP(own->log, parts->measures.items[id].log);
		SWAP(own->index, parts->measures.items[id].index);
		SWAP(own->live, parts->measures.items[id].live);
		heap_variance_forget_stacks(&own->variance);
	}
	wait_log_exchange(&profile->waits, &parts->waits);
	if (draft->plan.stacks)
		take_swept_stacks(parts, profile);
	else
		take_added_stacks(draft, profile);
	vector_for_each(context, &parts->full_contexts)
		profile_add_context(profile, *context);
	profile->is_renumbered = true;
	profile->coarse_until = draft->cut;
}

void draft_exchange(struct draft *draft, struct profile *profile)
{
	if (draft->plan.samples)
		exchange_samples(draft, profile);
	for (size_t id = 0; id < draft->parts->tracks.count; id++)
		SWAP(profile->tracks.items[id].points, draft->parts->tracks.items[id].points);
	profile->revision++;
}

void draft_free(struct draft *draft)
{
	profile_delete(draft->parts);
	free(draft->old);
}
