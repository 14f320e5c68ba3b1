#include "profile/history/history.h"

#include <malloc.h>

#include "profile/history/budget.h"
#include "profile/history/drafter.h"
#include "profile/store.h"

#define BYTES_OF(vector) ((vector)->count * sizeof(*(vector)->items))

#define LARGE_BLOCK (4 << 20)

/* The recorder of a live session has an index of contexts, and one of stacks. */
#define RECORDER_BYTES_PER_CONTEXT 8
#define RECORDER_BYTES_PER_FULL_CONTEXT 24
#define RECORDER_BYTES_PER_THREAD 64 /* that has any */
#define RECORDER_BYTES_PER_STACK 14

/* Of a flame tree. It counts half, since a draft is made beside it and has no copy of it. */
#define BYTES_PER_SAMPLED_STACK 28

/* In the profile's own index. */
#define BYTES_PER_INDEXED_STACK 10

static size_t measure_size(const struct measure *measure)
{
	const struct sample_log *log = &measure->log;
	size_t size = BYTES_OF(&log->keys) + map64_size(&log->key_ids) + BYTES_OF(&log->samples) +
		      BYTES_OF(&log->weights) + BYTES_OF(&log->sums) +
		      BYTES_OF(&log->coarse.amounts) + BYTES_OF(&log->unsampled) +
		      BYTES_OF(&log->unsampled_keys) + map64_size(&log->slot_of_key);

	/* Checkpoints are made only for queries, so their room is counted beforehand. */
	size += log->samples.count * TALLY_BYTES_PER_SAMPLE;
	array_for_each(group, measure->index.classes)
		size += BYTES_OF(&group->spans);
	array_for_each(group, measure->live.classes)
		size += BYTES_OF(&group->pieces);
	size += BYTES_OF(&measure->variance.sums) + map64_size(&measure->variance.by_stack);
	return size;
}

static size_t stacks_size(const struct profile *profile)
{
	return profile->stacks.count * BYTES_PER_STACK +
	       profile->indexed_stacks * BYTES_PER_INDEXED_STACK +
	       profile->own_stacks.count * (BYTES_PER_OWN_STACK + RECORDER_BYTES_PER_STACK) +
	       call_tree_size(&profile->tree) - BYTES_OF(&profile->tree.nodes);
}

static size_t samples_size(const struct profile *profile)
{
	size_t size = wait_log_size(&profile->waits), most_keys = 0;

	vector_for_each(measure, &profile->measures) {
		size += measure_size(measure);
		most_keys = MAX(most_keys, measure->log.keys.count);
	}
	return size + MIN(most_keys, profile->stacks.count) * BYTES_PER_SAMPLED_STACK;
}

static size_t points_size(const struct profile *profile)
{
	size_t size = 0;

	vector_for_each(track, &profile->tracks)
		size += BYTES_OF(&track->points);
	return size;
}

/* What cannot be made coarser. */
static size_t names_size(const struct profile *profile)
{
	size_t size = intern_size(&profile->texts) + BYTES_OF(&profile->text_of_string) +
		      BYTES_OF(&profile->functions) + BYTES_OF(&profile->frames) +
		      BYTES_OF(&profile->names) + BYTES_OF(&profile->inlines) +
		      BYTES_OF(&profile->processes) + BYTES_OF(&profile->threads) +
		      BYTES_OF(&profile->contexts) + BYTES_OF(&profile->full_contexts) +
		      BYTES_OF(&profile->own_contexts) + BYTES_OF(&profile->tracks) +
		      BYTES_OF(&profile->objects) + BYTES_OF(&profile->wakers) +
		      wait_log_fixed_size(&profile->waits) +
		      profile->own_contexts.count * RECORDER_BYTES_PER_CONTEXT +
		      profile->full_contexts.count * RECORDER_BYTES_PER_FULL_CONTEXT +
		      MIN(profile->threads.count, profile->own_contexts.count) *
			      RECORDER_BYTES_PER_THREAD;

	/* A draft has a whole copy of two of these. */
	vector_for_each(measure, &profile->measures)
		size += 2 * (BYTES_OF(&measure->log.coarse.shape) + BYTES_OF(&measure->live.held)) +
			BYTES_OF(&measure->losses);
	return size;
}

size_t history_size(const struct profile *profile)
{
	return samples_size(profile) + stacks_size(profile) + points_size(profile) +
	       names_size(profile);
}

void profile_limit_history(struct profile *profile, size_t budget)
{
	profile->history_budget = budget;
}

struct error *profile_check_history(const struct profile *profile)
{
	if (profile->drafter_failure)
		return error_system(profile->drafter_failure, "it cannot start a thread");
	if (profile->history_budget &&
	    names_size(profile) > budget_for_names(profile->history_budget))
		return error_new("it has seen too many threads, processes or functions");
	return NULL;
}

/*
 * The C library would come to keep blocks of up to 32 MB in its heaps, one for each thread, where
 * the holes that a draft leaves count against the budget. Once is enough for the whole process.
 */
static void map_large_blocks_apart(void)
{
	static bool is_done;

	if (is_done)
		return;
	mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK);
	mallopt(M_TRIM_THRESHOLD, 2 * LARGE_BLOCK);
	is_done = true;
}

static bool has_just_forgotten(const struct profile *profile)
{
	return profile->forgotten_stacks && !profile->own_stacks.count &&
	       profile->indexed_stacks < profile->stacks.count;
}

static struct draft_plan make_plan(const struct profile *profile, size_t budget)
{
	size_t room = budget_for_samples(budget, names_size(profile), stacks_size(profile));
	/* A sweep copies the stacks that are in use, and the recorder's always are. */
	bool sweeps = profile->loose_stacks > profile->stacks.count / 4 &&
		      stacks_size(profile) > budget_for_coarse_stacks(budget) * 2;
	struct draft_plan plan = { 0 };

	/* Where the last time gained little, trying again at once would gain no more. */
	if (samples_size(profile) > MAX(room, profile->samples_size_left * 5 / 4) ||
	    (sweeps && (has_just_forgotten(profile) || profile->drafter_failure))) {
		plan.samples = room;
		plan.stacks = sweeps ? budget_for_coarse_stacks(budget) : 0;
	}
	if (points_size(profile) > MAX(room / 4, profile->points_size_left * 5 / 4))
		plan.points = room / 4;
	return plan;
}

void history_keep_within(struct profile *profile, size_t budget)
{
	struct draft_plan plan = make_plan(profile, budget);

	map_large_blocks_apart();
	if (!plan.stacks && has_just_forgotten(profile)) {
		stack_index_add(&profile->stack_index, &profile->stacks, profile->indexed_stacks);
		profile->indexed_stacks = profile->stacks.count;
		profile->is_renumbered = true;
	}
	if (!plan.samples && !plan.points)
		return;
	drafter_delete(profile->drafter);
	profile->drafter_failure = drafter_start(profile, plan, &profile->drafter);
	profile->is_coarsening = !profile->drafter_failure;
	if (profile->is_coarsening && plan.stacks)
		frame_views_drop_spares(profile);
}

void history_finish_coarsening(struct profile *profile)
{
	if (!profile->is_coarsening)
		return;
	struct draft_plan plan = drafter_exchange(profile->drafter, profile);

	profile->is_coarsening = false;
	if (plan.samples)
		profile->samples_size_left = samples_size(profile);
	if (plan.points)
		profile->points_size_left = points_size(profile);
}

bool profile_poll_coarsening(struct profile *profile)
{
	if (profile->is_coarsening && drafter_is_ready(profile->drafter))
		history_finish_coarsening(profile);
	return profile->is_coarsening;
}
