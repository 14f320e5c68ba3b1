/* A live profile that is kept within a budget, beside one that was given the same and kept all. */

#include "profile/history/history.h"

#include <pthread.h>

#include "profile/query/timeline.h"
#include "support/errors.h"
#include "support/made_profile.h"

#define BUDGET (2 << 20)
#define BATCHES 400
#define THREADS 6
#define SPIKE 37
#define WATCHED 6 /* coarsenings */

static struct made_profile made;
static struct profile bounded;
static uint32_t wait_measure;
static unsigned short seed[3];

static void set_up(void)
{
	made_profile_init(&made);
	profile_init(&bounded);
	profile_limit_history(&bounded, BUDGET);
	wait_measure = recorder_measure(
		&made.recorder,
		(struct measure_record){ recorder_string(&made.recorder, WAIT_MEASURE),
					 .is_time = true, .is_span = true });
	vector_push(&made.recorder.batch.measurings,
		    (struct measuring_record){ 0, wait_measure, true });
}

static void tear_down(void)
{
	made_profile_free(&made);
	profile_free(&bounded);
}

TestSuite(history, .init = set_up, .fini = tear_down);

static const char *const threads[THREADS] = { "a", "b", "c", "d", "e", "f" };

/* Half of the samples are in one stack, and the others in very many. */
static void add_sample(uint64_t time, uint64_t weight, size_t thread)
{
	AUTO_FREE char *stack = text_copy(nrand48(seed) % 2 ? "main hot ~dispatch" : "main walk");

	for (int depth = 0; stack[5] == 'w' && depth < 6; depth++)
		text_append(&stack, " f%ld", nrand48(seed) % 8);
	made_profile_sample(&made, time, threads[thread], stack, weight);
}

static void add_waits(uint64_t *starts, uint64_t until)
{
	made.measure = wait_measure;
	for (size_t thread = 0; thread < THREADS; thread++) {
		/* From a millisecond to longer than the whole run. */
		uint64_t length = NS_PER_MS << (3 * thread + 1);

		for (; starts[thread] + length < until; starts[thread] += length)
			add_sample(starts[thread] + length, length, thread);
		add_sample(until, 0, thread);
		struct sample_record open =
			made.recorder.batch.samples.items[--made.recorder.batch.samples.count];

		vector_push(&made.recorder.batch.openings,
			    (struct opening_record){ starts[thread], wait_measure, open.context,
						     open.stack });
	}
}

/* `after_batch` may be NULL. */
static void play(void (*after_batch)(void))
{
	uint64_t wait_starts[THREADS] = { 0 };
	uint32_t series = recorder_series(
		&made.recorder, "swi", &(struct series_description){ "calls", "", SERIES_AMOUNT });

	for (uint64_t slice = 0; slice < BATCHES; slice++) {
		uint64_t start = slice * TIMELINE_SLICE, end = start + TIMELINE_SLICE;

		made.measure = 0;
		for (int i = 0; i < (slice == SPIKE ? 2400 : 600); i++)
			add_sample(start + nrand48(seed) % TIMELINE_SLICE, NS_PER_MS, i % THREADS);
		add_waits(wait_starts, end);
		for (uint64_t time = start; time < end; time += NS_PER_MS)
			vector_push(&made.recorder.batch.points,
				    (struct point_record){ time + NS_PER_MS - 1, NS_PER_MS, 3,
							   series });
		if (recorder_has_too_many_stacks(&made.recorder, BUDGET, true))
			recorder_forget_stacks(&made.recorder);
		AUTO_BATCH struct batch batch = recorder_take(&made.recorder, end);

		assert_ok(profile_apply(&made.profile, &batch));
		assert_ok(profile_apply(&bounded, &batch));
		cr_assert_leq(history_size(&bounded), BUDGET);
		if (after_batch)
			after_batch();
	}
	history_finish_coarsening(&bounded);
	cr_assert_gt(history_size(&made.profile), 5 * BUDGET);
}

struct sums {
	uint64_t samples, of_thread[THREADS], in_hot, under_walk;
};

static struct sums sums_of(struct profile *profile, uint32_t measure, struct interval *interval)
{
	AUTO_SELECTION struct selection selection = { 0 };
	struct sums sums = { 0 };

	selection_make(&selection, profile, measure, *interval);
	*interval = selection.interval;
	selection_for_each(entry, &selection) {
		bool hot = !strcmp(profile_function_name(profile, entry->function), "hot");

		sums.samples += entry->amount.samples;
		sums.of_thread[profile->contexts.items[entry->what.context].thread] +=
			entry->amount.weight;
		*(hot ? &sums.in_hot : &sums.under_walk) += entry->amount.weight;
	}
	return sums;
}

Test(history, stays_within_its_budget_with_totals_exact)
{
	play(NULL);
	for (int round = 0; round < 60; round++) {
		uint64_t end = bounded.end_time, from = round ? nrand48(seed) * 16 % end : 0;
		struct interval asked = {
			from, round < 2 ? end : from + 1 + nrand48(seed) * 16 % (end - from)
		};

		for (uint32_t measure = 0; measure <= wait_measure; measure++) {
			struct interval interval = asked;
			struct sums kept = sums_of(&bounded, measure, &interval);
			struct sums truth = sums_of(&made.profile, measure, &interval);

			cr_assert(interval.from <= asked.from && interval.to >= asked.to);
			cr_assert_arr_eq(kept.of_thread, truth.of_thread, sizeof(kept.of_thread));
			if (measure == wait_measure)
				continue;
			cr_assert_eq(kept.samples, truth.samples);
			cr_assert_eq(kept.in_hot, truth.in_hot);
			cr_assert_eq(kept.under_walk, truth.under_walk);
		}
	}
	int64_t calls = 0;

	vector_for_each(point, &bounded.tracks.items[0].points)
		calls += point->value;
	cr_assert_eq(calls, 3 * 100 * BATCHES);
	cr_assert_lt(bounded.tracks.items[0].points.count, 100 * BATCHES / 2);
}

static int coarsenings;

static void check_whole_run(void)
{
	for (uint32_t measure = 0; measure <= wait_measure; measure++) {
		struct interval whole = profile_whole_run(&bounded);
		struct sums kept = sums_of(&bounded, measure, &whole);
		struct sums truth = sums_of(&made.profile, measure, &whole);

		cr_assert_arr_eq(kept.of_thread, truth.of_thread, sizeof(kept.of_thread));
		if (measure != wait_measure)
			cr_assert_arr_eq(&kept, &truth, sizeof(kept));
	}
}

/* Does what keys do, beside the thread that coarsens. */
static void query_if_coarsening(void)
{
	if (!bounded.is_coarsening || coarsenings == WATCHED)
		return;
	uint64_t revision = profile_revision(&bounded), coarse_until = bounded.coarse_until;
	const struct logged_sample *samples = bounded.measures.items->log.samples.items;

	/* The batch that began it has summed nothing. */
	cr_assert_eq(revision, profile_revision(&made.profile) + coarsenings);
	struct frame_view view = { .shows_dispatch = ++coarsenings % 2 };

	check_whole_run();
	profile_add_mark(&bounded, 1);
	frame_view_ask(&bounded, view);
	cr_assert(frame_views_prepare(&bounded) && frame_view_is_awaited(&bounded));
	check_whole_run();
	cr_assert(bounded.coarse_until == coarse_until &&
		  bounded.measures.items->log.samples.items == samples);
	while (profile_poll_coarsening(&bounded))
		check_whole_run();
	check_whole_run();
	while (!frame_views_prepare(&bounded))
		continue;
	cr_assert_eq(frame_view_shown(&bounded).shows_dispatch, view.shows_dispatch);
	frame_view_set(&made.profile, view);
	check_whole_run();
}

Test(history, is_coarsened_beside_queries_which_stay_exact_all_through)
{
	play(query_if_coarsening);
	cr_assert(coarsenings == WATCHED && bounded.coarse_until > 0);
}

/* The functions from the stack's end to its root, by the stacks alone and by the call tree. */
static void check_path(uint32_t id)
{
	const struct call_tree *tree = profile_tree(&bounded);
	struct call_node node = profile_node(&bounded, id);

	for (; id != EMPTY_STACK; id = profile_stack(&bounded, id)->parent) {
		const struct stack *stack = profile_stack(&bounded, id);
		struct call call = tree->calls.items[node.call];
		bool has_function = false, has_call = false;

		if (stack->is_dispatch)
			continue;
		call_tree_for_each_outwards(up, tree, call_tree_caller(tree, node)) {
			has_function |= call_tree_function(tree, up) == call.function;
			has_call |= call_tree_function(tree, up) == call.function &&
				    call_tree_calling_function(tree, up) ==
					    call_tree_calling_function(tree, node);
		}
		if (call.function != bounded.names.items[stack->frame].function ||
		    call.first_of_function == has_function || call.first_of_call == has_call)
			cr_assert_fail("stack %u has a wrong node", id);
		node = call_tree_caller(tree, node);
	}
	if (!call_node_is_root(node))
		cr_assert_fail("a path does not end at the root");
}

static void check_tree_after_coarsening(void)
{
	AUTO_MAP64 struct map64 steps = { 0 };

	if (!bounded.is_coarsening)
		return;
	uint64_t before = bounded.coarse_until;

	history_finish_coarsening(&bounded);
	for (uint32_t id = EMPTY_STACK + 1; id < bounded.stacks.count; id++) {
		const struct stack *stack = profile_stack(&bounded, id);

		check_path(id);
		map64_set(&steps, map64_pair(stack->parent, stack->frame), 1);
	}
	cr_assert_eq(steps.count, bounded.stacks.count - 1);
	coarsenings += bounded.coarse_until != before;
}

Test(history, keeps_each_stack_once_and_on_its_true_path)
{
	play(check_tree_after_coarsening);
	cr_assert(coarsenings > WATCHED && bounded.forgotten_stacks);
}

static void add_batch(void)
{
	uint64_t start = bounded.end_time;

	for (int i = 0; i < 600; i++)
		add_sample(start + i, NS_PER_MS, i % THREADS);
	AUTO_BATCH struct batch batch = recorder_take(&made.recorder, start + TIMELINE_SLICE);

	assert_ok(profile_apply(&made.profile, &batch));
	assert_ok(profile_apply(&bounded, &batch));
}

/* As when the stream of a recorder with a far smaller history is watched. */
Test(history, gives_a_forgotten_stack_its_old_id_back_without_a_coarsening)
{
	size_t first_count = 0;

	for (int batch = 0; batch < 5; batch++) {
		memset(seed, 0, sizeof(seed));
		add_batch();
		recorder_forget_stacks(&made.recorder);
		AUTO_BATCH struct batch forgetting =
			recorder_take(&made.recorder, bounded.end_time);

		assert_ok(profile_apply(&made.profile, &forgetting));
		assert_ok(profile_apply(&bounded, &forgetting));
		first_count = first_count ?: bounded.stacks.count;
	}
	cr_assert(!bounded.is_coarsening && !bounded.coarse_until);
	cr_assert_eq(bounded.stacks.count, first_count);
	cr_assert_eq(made.profile.stacks.count, 5 * (first_count - 1) + 1);
	check_whole_run();
}

/* Stacks that the recorder still knows can come again, so copying them would gain nothing. */
Test(history, leaves_the_stacks_in_place_while_none_is_forgotten)
{
	for (int batch = 0; batch < BATCHES; batch++) {
		seed[0] = seed[1] = seed[2] = batch % 10;
		add_batch();
		history_finish_coarsening(&bounded);
		cr_assert_leq(history_size(&bounded), BUDGET);
	}
	cr_assert(bounded.coarse_until > 0 && !bounded.indexed_stacks);
	cr_assert_gt(bounded.stacks.count, made.profile.stacks.count, "none was shortened");
	for (uint32_t id = EMPTY_STACK + 1; id < bounded.stacks.count; id++)
		check_path(id);
	check_whole_run();
}

static void set_stack_of_threads(size_t size)
{
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, size);
	cr_assert_eq(pthread_setattr_default_np(&attributes), 0);
	pthread_attr_destroy(&attributes);
}

Test(history, says_so_while_no_thread_can_start_and_then_catches_up)
{
	set_stack_of_threads(1ULL << 60);
	while (history_size(&bounded) < BUDGET)
		add_batch();
	assert_fails(profile_check_history(&bounded), "cannot start a thread");
	check_whole_run();
	set_stack_of_threads(8 << 20);
	add_batch();
	history_finish_coarsening(&bounded);
	assert_ok(profile_check_history(&bounded));
	cr_assert_gt(bounded.coarse_until, 0);
	check_whole_run();
}

Test(history, keeps_an_old_spike_on_the_timeline)
{
	play(NULL);
	AUTO_FILTER_MASK struct filter_mask mask =
		filter_mask_make(&bounded, &(struct filter){ 0 });
	struct timeline load = { 0 }, waits = { 0 };
	struct interval spike;

	cr_assert_gt(bounded.coarse_until, (SPIKE + 1) * TIMELINE_SLICE);
	timeline_extend(&load, &bounded.measures.items[0], &mask, SIZE_MAX);
	cr_assert(timeline_find_spike(&load, bounded.end_time, 0, true, &spike));
	cr_assert(spike.from == SPIKE * TIMELINE_SLICE && spike.to == spike.from + TIMELINE_SLICE);
	cr_assert_eq(load.slices.items[SPIKE].weight, 2400 * NS_PER_MS);
	timeline_extend(&waits, &bounded.measures.items[wait_measure], &mask, SIZE_MAX);
	cr_assert_eq(waits.slices.count, BATCHES);
	vector_for_each(slice, &waits.slices)
		cr_assert_eq(slice->weight, THREADS * TIMELINE_SLICE);
	timeline_free(&load);
	timeline_free(&waits);
}

Test(history, refuses_a_stack_that_was_forgotten)
{
	made_profile_sample(&made, 1, "a", "main", 1);
	struct sample_record sample = made.recorder.batch.samples.items[0];

	recorder_forget_stacks(&made.recorder);
	made_profile_flush(&made, 2);
	assert_fails(profile_apply(&made.profile, &(struct batch){ 3, .samples = { &sample, 1 } }),
		     "out of range");
}
