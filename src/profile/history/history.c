#include "profile/history/history.h"

#include <malloc.h>

#include "profile/history/drafter.h"
#include "profile/store.h"

#define BYTES_OF(vector) ((vector)->count * sizeof(*(vector)->items))

#define LARGE_BLOCK (4 << 20)

/* The recorder of a live session has an index of them. */
#define RECORDER_BYTES_PER_CONTEXT 24

static size_t map_size(const struct map64 *map)
{
	return map->capacity * sizeof(*map->slots);
}

static size_t measure_size(const struct measure *measure)
{
	const struct sample_log *log = &measure->log;
	size_t size = BYTES_OF(&log->keys) + map_size(&log->key_ids) + BYTES_OF(&log->samples) +
		      BYTES_OF(&log->weights) + BYTES_OF(&log->sums) +
		      BYTES_OF(&log->coarse.amounts) + BYTES_OF(&log->unsampled) +
		      BYTES_OF(&log->unsampled_keys) + map_size(&log->slot_of_key);

	/* Checkpoints are made only for queries, so their room is counted beforehand. */
	size += log->samples.count * TALLY_BYTES_PER_SAMPLE;
	array_for_each(group, measure->index.classes)
		size += BYTES_OF(&group->spans);
	array_for_each(group, measure->live.classes)
		size += BYTES_OF(&group->pieces);
	size += BYTES_OF(&measure->variance.sums) + map_size(&measure->variance.by_stack);
	return size;
}

/* It counts a quarter more, since a draft keeps far more of the stacks than of the samples. */
static size_t stacks_size(const struct profile *profile)
{
	size_t size = BYTES_OF(&profile->stacks) + BYTES_OF(&profile->own_stacks) +
		      BYTES_OF(&profile->stack_depths) + call_tree_size(&profile->tree);

	return size * 5 / 4;
}

static size_t samples_size(const struct profile *profile)
{
	size_t size = stacks_size(profile) + wait_log_size(&profile->waits);

	vector_for_each(measure, &profile->measures)
		size += measure_size(measure);
	return size;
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
		      BYTES_OF(&profile->contexts) + BYTES_OF(&profile->own_contexts) +
		      BYTES_OF(&profile->tracks) + BYTES_OF(&profile->objects) +
		      BYTES_OF(&profile->wakers) + wait_log_fixed_size(&profile->waits) +
		      profile->own_contexts.count * RECORDER_BYTES_PER_CONTEXT;

	/* A draft has a whole copy of two of these. */
	vector_for_each(measure, &profile->measures)
		size += 2 * (BYTES_OF(&measure->log.coarse.shape) + BYTES_OF(&measure->live.held)) +
			BYTES_OF(&measure->losses);
	return size;
}

size_t history_size(const struct profile *profile)
{
	return samples_size(profile) + points_size(profile) + names_size(profile);
}

void profile_limit_history(struct profile *profile, size_t budget)
{
	profile->history_budget = budget;
}

struct error *profile_check_history(const struct profile *profile)
{
	if (profile->drafter_failure)
		return error_system(profile->drafter_failure, "it cannot start a thread");
	if (profile->history_budget && names_size(profile) > profile->history_budget / 2)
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

void history_keep_within(struct profile *profile, size_t budget)
{
	/* The rest is for the collector, the draft, and the tables. */
	size_t room = (budget - MIN(names_size(profile), budget / 2)) * 7 / 16;
	/* A draft keeps all stacks that the recorder knows. It is cheapest when there are none. */
	size_t due = profile->own_stacks.count ? room : room * 3 / 4;
	struct draft_plan plan = { 0 };

	map_large_blocks_apart();
	/* Where the last time gained little, trying again at once would gain no more. */
	if (samples_size(profile) > MAX(due, profile->samples_size_left * 5 / 4))
		plan.samples = room;
	if (points_size(profile) > MAX(room / 4, profile->points_size_left * 5 / 4))
		plan.points = room / 4;
	if (!plan.samples && !plan.points)
		return;
	drafter_delete(profile->drafter);
	profile->drafter_failure = drafter_start(profile, plan, &profile->drafter);
	profile->is_coarsening = !profile->drafter_failure;
	if (profile->is_coarsening && plan.samples)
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
