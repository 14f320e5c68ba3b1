#include "profile/history/draft.h"

#include <malloc.h>

#include "profile/history/coarsen.h"
#include "profile/history/stack_sweep.h"
#include "profile/history/thin_tracks.h"
#include "profile/history/thin_waits.h"
#include "profile/store.h"

/* A coarse entry, with its share of keys, checkpoints and stacks. */
#define BYTES_PER_ENTRY 128

void draft_init(struct draft *draft, struct profile *profile, struct draft_plan plan)
{
	/* Queries put in order what came late. From here on they find nothing to move. */
	vector_for_each(measure, &profile->measures) {
		sample_log_settle(&measure->log);
		live_blocks_settle(&measure->live);
	}
	wait_log_settle(&profile->waits, false);
	*draft = (struct draft){ plan, memory_copy(profile, sizeof(*profile)),
				 memory_new(struct profile), &profile->coarse_contexts };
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

static void make_measures(struct draft *draft)
{
	size_t sampled = 0;

	vector_for_each(old, &draft->old->measures)
		sampled += old->log.samples.count || old->log.count;
	size_t most_entries = draft->plan.samples / 3 / BYTES_PER_ENTRY / MAX(sampled, 1);

	vector_for_each(old, &draft->old->measures) {
		struct measure measure = { old->record };

		if (old->record.heap == HEAP_LIVE) {
			measure.live = live_blocks_coarsened(
				&old->live, &old->log, &measure.log,
				MAX(draft->cut, coarse_time_end(&old->log.coarse)), most_entries);
			sample_log_renumber_stacks(&measure.log, draft->joined.items);
		} else {
			coarsen_measure(draft, old, &measure, most_entries);
		}
		vector_push(&draft->parts->measures, measure);
	}
}

static void make_names(struct draft *draft)
{
	struct profile *parts = draft->parts;

	vector_append(&parts->names, draft->old->names.items, draft->old->names.count);
	vector_for_each(name, &parts->names)
		name->first_stack = parts->stacks.count;
	for (size_t id = parts->stacks.count; id-- > EMPTY_STACK + 1;)
		parts->names.items[parts->stacks.items[id].frame].first_stack = id;
}

/* The old tree has the nodes of all stacks but those that were shortened. */
static void make_tree(struct draft *draft, const id_vector *kept)
{
	struct profile growing = *draft->old;

	growing.stacks = draft->parts->stacks;
	growing.tree = call_tree_of_stacks(&draft->old->tree, kept);
	tree_growth_advance(&growing, SIZE_MAX);
	draft->parts->tree = growing.tree;
}

static void make_samples(struct draft *draft)
{
	struct profile *parts = draft->parts;

	draft->cut = choose_cut(draft->old);
	stack_join(draft);
	parts->waits =
		thin_waits(&draft->old->waits, draft->old->end_time, draft->plan.samples / 4);
	wait_log_renumber_stacks(&parts->waits, draft->joined.items);
	make_measures(draft);
	AUTO_VECTOR id_vector kept = stack_sweep(draft);

	make_names(draft);
	/* The tree is the largest part, and should not come on top of what has been freed. */
	malloc_trim(0);
	make_tree(draft, &kept);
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
	SWAP(profile->stacks, parts->stacks);
	SWAP(profile->own_stacks, parts->own_stacks);
	SWAP(profile->names, parts->names);
	SWAP(profile->tree, parts->tree);
	vector_append(&profile->contexts, parts->contexts.items, parts->contexts.count);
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
