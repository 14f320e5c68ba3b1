/* What is left of rare stacks in coarse time, beside a profile that was given the same and kept
 * all. */

#include "profile/history/history.h"
#include "profile/query/timeline.h"
#include "support/errors.h"
#include "support/made_profile.h"

#define BUDGET (2 << 20)
#define BATCHES 300
#define SAMPLES_IN_BATCH 600
#define RARE_FUNCTIONS 500

static struct made_profile made;
static struct profile bounded;
static unsigned short seed[3];
static size_t threads_in_batch; /* which then end; or 0 for one thread in all */

static void tear_down(void)
{
	made_profile_free(&made);
	profile_free(&bounded);
}

TestSuite(stack_folder, .fini = tear_down);

/* "%" in a pattern is a rare function. The samples take the patterns in turn. */
static char *fill_in(const char *pattern)
{
	char *stack = text_copy("");

	for (const char *at = pattern; *at; at++) {
		if (*at == '%')
			text_append(&stack, "f%ld", nrand48(seed) % RARE_FUNCTIONS);
		else
			text_append(&stack, "%c", *at);
	}
	return stack;
}

static void play(const char *const *patterns, size_t count, bool allocates)
{
	made_profile_init(&made);
	profile_init(&bounded);
	profile_limit_history(&bounded, BUDGET);
	if (allocates)
		made_profile_start_heap(&made);
	for (uint64_t start = 0; start < BATCHES * TIMELINE_SLICE; start += TIMELINE_SLICE) {
		for (size_t i = 0; i < SAMPLES_IN_BATCH; i++) {
			AUTO_FREE char *stack = fill_in(patterns[i % count]);
			AUTO_FREE char *thread =
				text_format("%ju.%zu", threads_in_batch ? start : 0,
					    i * threads_in_batch / SAMPLES_IN_BATCH);

			if (allocates)
				made_profile_free_bytes(
					&made, start + i,
					made_profile_block(&made, start + i, stack, 1, 1), 1);
			else
				made_profile_sample(&made, start + i, thread, stack, 1);
		}
		if (recorder_has_too_many_stacks(&made.recorder, BUDGET, true))
			recorder_forget_stacks(&made.recorder);
		AUTO_BATCH struct batch batch =
			recorder_take(&made.recorder, start + TIMELINE_SLICE);

		assert_ok(profile_apply(&made.profile, &batch));
		assert_ok(profile_apply(&bounded, &batch));
	}
	history_finish_coarsening(&bounded);
}

#define ITSELF (NO_ID - 1)

/* By function and callee: the weight of that call, or with ITSELF the function's own. */
static struct map64 weigh_calls(struct profile *profile, uint32_t measure)
{
	AUTO_SELECTION struct selection selection = { 0 };
	const struct call_tree *tree = profile_tree(profile);
	struct map64 calls = { 0 };

	selection_make(&selection, profile, measure, profile_whole_run(profile));
	selection_for_each(entry, &selection) {
		uint32_t callee = ITSELF;

		call_tree_for_each_outwards(node, tree, entry->node) {
			uint64_t call = map64_pair(call_tree_function(tree, node), callee);

			map64_set(&calls, call,
				  map64_intern(&calls, call, 0) + entry->amount.weight);
			callee = call_tree_function(tree, node);
		}
	}
	return calls;
}

static uint32_t function_named(const char *name)
{
	uint32_t function = 0;

	while (strcmp(profile_function_name(&bounded, function), name) != 0)
		function++;
	return function;
}

static uint32_t self_weight(uint32_t measure, const char *name)
{
	AUTO_MAP64 struct map64 calls = weigh_calls(&bounded, measure);

	return map64_intern(&calls, map64_pair(function_named(name), ITSELF), 0);
}

static void check_nothing_is_invented(uint32_t measure)
{
	AUTO_MAP64 struct map64 kept = weigh_calls(&bounded, measure);
	AUTO_MAP64 struct map64 truth = weigh_calls(&made.profile, measure);

	cr_assert_lt(kept.count, truth.count / 2, "little was left out");
	for (const struct map64_slot *call = kept.slots; call < kept.slots + kept.capacity;
	     call++) {
		uint32_t function = call->key >> 32, callee = call->key;

		if (call->value != NO_ID && function != TRUNCATED_FUNCTION &&
		    callee != TRUNCATED_FUNCTION &&
		    call->value > map64_intern(&truth, call->key, 0))
			cr_assert_fail("%s has gained weight",
				       profile_function_name(&bounded, function));
	}
}

static void check_both_views(uint32_t measure)
{
	check_nothing_is_invented(measure);
	frame_view_set(&bounded, (struct frame_view){ .shows_dispatch = true });
	frame_view_set(&made.profile, (struct frame_view){ .shows_dispatch = true });
	check_nothing_is_invented(measure);
}

#define ALL (BATCHES * SAMPLES_IN_BATCH)

Test(stack_folder, charges_no_caller_for_its_rare_callees_and_keeps_a_hot_end)
{
	static const char *const patterns[] = { "main walk % %", "main walk % % copy", "main walk",
						"? % % copy" };
	AUTO_SELECTION struct selection selection = { 0 };

	play(patterns, ARRAY_SIZE(patterns), false);
	cr_assert_eq(self_weight(0, "walk"), ALL / 4);
	cr_assert_eq(self_weight(0, "copy"), ALL / 2);
	cr_assert_gt(self_weight(0, TRUNCATED), ALL / 8);
	check_nothing_is_invented(0);
	/* Only the stacks that lacked their root from the start count as not whole. */
	selection_make(&selection, &bounded, 0, profile_whole_run(&bounded));
	cr_assert_eq(selection.totals.truncated.weight, ALL / 4);
}

Test(stack_folder, leaves_a_languages_function_the_time_of_its_interpreter)
{
	static const char *const patterns[] = { "main loop ~% ~%", "main ~% ~% step ~%",
						"main % ~% % step ~%", "main loop ~% % % ~%" };

	play(patterns, ARRAY_SIZE(patterns), false);
	AUTO_MAP64 struct map64 calls = weigh_calls(&bounded, 0);

	cr_assert_eq(self_weight(0, "loop"), ALL / 4);
	cr_assert_eq(self_weight(0, "step"), ALL / 2);
	cr_assert_eq(map64_get(&calls, map64_pair(function_named("main"), function_named("step"))),
		     ALL / 4);
	check_both_views(0);
}

Test(stack_folder, charges_no_caller_for_what_its_rare_callees_allocate)
{
	static const char *const patterns[] = { "main load % % malloc", "main load malloc" };

	play(patterns, ARRAY_SIZE(patterns), true);
	uint32_t measure = bounded.heap_measures[HEAP_ALLOCATED] - 1;

	cr_assert_eq(self_weight(measure, "load"), ALL / 2);
	cr_assert_eq(self_weight(measure, "malloc"), 0);
	check_both_views(measure);
}

Test(stack_folder, keeps_the_hot_functions_of_many_short_threads)
{
	static const char *const patterns[] = { "main % read", "main % parse", "main % emit",
						"main % %" };

	threads_in_batch = 3;
	play(patterns, ARRAY_SIZE(patterns), false);
	cr_assert_eq(self_weight(0, "parse"), ALL / 4);
}
