#include "profile/frames.h"

#include <criterion/criterion.h>

#include "profile/file/codec.h"
#include "profile/query/lines.h"
#include "profile/query/lookup.h"
#include "support/errors.h"
#include "support/made_profile.h"
#include "support/scratch.h"

static struct made_profile made;

static void set_up(void)
{
	made_profile_init(&made);
}

static void tear_down(void)
{
	made_profile_free(&made);
}

TestSuite(frames, .init = set_up, .fini = tear_down);

static uint32_t function_named(const char *name)
{
	uint32_t function;

	assert_ok(lookup_function(&made.profile, name, NULL, &function));
	return function;
}

/* Says that the frame is at line 7, inside `name`, which its function calls at line 3. */
static void inline_into(const char *frame, const char *name)
{
	struct recorder *recorder = &made.recorder;
	uint32_t file = recorder_string(recorder, "a.c");
	uint32_t call = recorder_inline(
		recorder,
		(struct inline_record){ NOT_INLINED,
					recorder_function(recorder, 1, name, 0, FUNCTION_INLINED),
					file, 3 });

	recorder_rename(recorder,
			(struct name_record){ intern_find(&made.frames, frame),
					      function_named(frame), file, 7 },
			call);
}

/* From the leaf of the newest stack to its root. */
static const char *last_stack(void)
{
	const struct call_tree *tree = profile_tree(&made.profile);
	char *text = NULL;

	call_tree_for_each_outwards(node, tree,
				    profile_node(&made.profile, made.profile.stacks.count - 1))
		text_append(&text, "%s ",
			    profile_function_name(&made.profile, call_tree_function(tree, node)));
	return scratch_keep(text);
}

Test(frames, take_late_inlined_calls_into_stacks_that_exist_and_lose_them_with_a_new_name)
{
	made_profile_sample(&made, 1, "t", "main a b c d e f", 1);
	made_profile_flush(&made, 2);
	made_profile_sample(&made, 3, "t", "main late leaf", 1);
	made_profile_flush(&made, 4);
	inline_into("late", "within");
	made_profile_flush(&made, 5);
	cr_assert_str_eq(last_stack(), "leaf within late main ");
	frame_view_set(&made.profile, (struct frame_view){ .folds_inlines = true });
	cr_assert_str_eq(last_stack(), "leaf late main ");
	frame_view_set(&made.profile, (struct frame_view){ 0 });
	recorder_rename(
		&made.recorder,
		(struct name_record){ intern_find(&made.frames, "late"), function_named("a") },
		NOT_INLINED);
	made_profile_flush(&made, 6);
	cr_assert_str_eq(last_stack(), "leaf a main ");
}

static void finish(uint64_t end_time)
{
	AUTO_BATCH struct batch batch = recorder_take(&made.recorder, end_time);

	batch.last = true;
	assert_ok(profile_apply(&made.profile, &batch));
}

Test(frames, of_a_finished_run_are_folded_ahead_and_again_after_a_late_name)
{
	made_profile_sample(&made, 0, "a", "main ~eval leaf", 1);
	made_profile_flush(&made, 1);
	inline_into("main", "helper");
	finish(2);
	while (!frame_views_prepare(&made.profile))
		cr_assert_str_eq(last_stack(), "leaf helper main ");
	const struct call_node *prepared = made.profile.spare_trees[2].nodes.items;

	frame_view_set(&made.profile, (struct frame_view){ .folds_inlines = true });
	cr_assert_eq(profile_tree(&made.profile)->nodes.items, prepared);
	cr_assert_str_eq(last_stack(), "leaf main ");
	frame_view_set(&made.profile, (struct frame_view){ true, true });
	cr_assert_str_eq(last_stack(), "leaf eval main ");
	inline_into("leaf", "late");
	finish(2);
	frame_view_set(&made.profile, (struct frame_view){ 0 });
	cr_assert_str_eq(last_stack(), "late leaf helper main ");
}

Test(frames, of_a_growing_run_are_folded_in_steps_and_then_kept_up)
{
	struct frame_view folded = { .folds_inlines = true };

	for (int i = 0; i < 40000; i++) {
		AUTO_FREE char *stack = text_format("main f%d g%d", i / 200, i % 200);

		made_profile_sample(&made, 0, "a", stack, 1);
	}
	made_profile_flush(&made, 1);
	inline_into("main", "helper");
	made_profile_flush(&made, 2);
	frame_view_ask(&made.profile, folded);
	cr_assert(frame_view_is_awaited(&made.profile));
	while (frame_view_is_awaited(&made.profile)) {
		cr_assert_not(profile_inlines_are_folded(&made.profile));
		cr_assert_str_eq(last_stack(), "g199 f199 helper main ");
		frame_views_prepare(&made.profile);
	}
	cr_assert_str_eq(last_stack(), "g199 f199 main ");

	made_profile_sample(&made, 2, "a", "main leaf", 1);
	made_profile_flush(&made, 3);
	while (!frame_views_prepare(&made.profile))
		continue;
	inline_into("leaf", "late");
	made_profile_flush(&made, 4);
	frame_view_ask(&made.profile, (struct frame_view){ 0 });
	cr_assert_str_eq(last_stack(), "late leaf helper main ");
	frame_view_ask(&made.profile, folded);
	cr_assert_str_eq(last_stack(), "leaf main ");
}

Test(frames, count_once_on_a_line_under_recursion)
{
	AUTO_SELECTION struct selection selection = { 0 };

	made_profile_sample(&made, 1, "t", "main f f f", 1);
	made_profile_flush(&made, 2);
	inline_into("f", "g");
	made_profile_flush(&made, 3);
	selection_make(&selection, &made.profile, made.measure, (struct interval){ 0, 3 });
	AUTO_VECTOR place_sums f =
		lines_by_line(&selection, &(struct filter){ 0 }, function_named("f"));
	AUTO_VECTOR place_sums g =
		lines_by_line(&selection, &(struct filter){ 0 }, function_named("g"));

	cr_assert(f.count == 1 && f.items[0].line == 3 && g.count == 1 && g.items[0].line == 7);
	cr_assert(f.items[0].self.samples == 0 && f.items[0].total.samples == 1);
	cr_assert(g.items[0].self.samples == 1 && g.items[0].total.samples == 1);
}

Test(frames, of_a_file_from_before_functions_had_a_source_file_still_load)
{
	static const uint8_t chunk[] = {
		0, 0, SECTION_FUNCTIONS, 1, 4, 0, 0, 32, FUNCTION_BY_RANGE
	};
	AUTO_BATCH struct batch batch = { 0 };

	assert_ok(codec_decode(chunk, sizeof(chunk), &batch));
	cr_assert(batch.functions.items[0].start == 16 &&
		  batch.functions.items[0].file == EMPTY_STRING);
}
