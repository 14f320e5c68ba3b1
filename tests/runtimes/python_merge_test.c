/* Where Python's frames go among the native ones, and which of those are shown. */
#include <criterion/criterion.h>

#include "runtimes/python/merge.h"
#include "support/scratch.h"

#define TOP 0x10000
#define FRAME_SIZE 0x100

enum {
	ANCHORS = 1,
	TRUNCATED = 2,
	COLLECTING = 4,
	EMBEDDED = 8,
};

/*
 * A letter is a native frame, from the root: Foreign, Evaluator, Builtin, Host, Dispatch, Python's
 * interface, Internal, Nameless, near the Collector, near the GIL, and a Wait for a condition.
 */
static struct python_place place_of(char letter, size_t index)
{
	static const char letters[] = "FEBHDPIN";
	struct python_place place = { .stack_pointer = TOP - index * FRAME_SIZE,
				      .is_waiting = letter == 'W' };
	const char *role = strchr(letters, letter == 'W' ? 'F' : letter);

	place.native = (struct python_native){ role ? role - letters : ROLE_NAMELESS, letter == 'C',
					       letter == 'G', role && letter != 'N' };
	return place;
}

/*
 * A character of `python` is a frame, from the root: the index of the native frame that has its
 * anchor, or '-' for none. In the result the Python frames are a, b, c and so on.
 */
static const char *merged(const char *native, const char *python, int flags)
{
	struct python_frame frames[8] = { 0 };
	struct python_header header = { .is_collecting = !!(flags & COLLECTING) };
	struct python_stack stack = { .header = &header,
				      .has_anchors = flags & ANCHORS,
				      .is_embedded = flags & EMBEDDED,
				      .native_is_whole = !(flags & TRUNCATED),
				      .python_is_whole = true };
	char *text = scratch_keep(memory_zeroed(32, 1)), *to = text;
	uint32_t done = 0;

	for (size_t i = 0; native[i]; i++)
		vector_push(&stack.places, place_of(native[i], i));
	for (size_t i = 0; python[i]; i++) {
		frames[i].anchor = python[i] == '-' ? 0 : TOP - (python[i] - '0') * FRAME_SIZE + 8;
		vector_push(&stack.calls, (struct python_call){ &frames[i] });
	}
	python_stack_merge(&stack);
	for (size_t i = 0; native[i]; i++) {
		const struct python_place *place = &stack.places.items[i];

		while (done < MAX(stack.outer_frames, place->frames_end))
			*to++ = (char)('a' + done++);
		if (place->look != LOOK_HIDDEN)
			*to++ = place->look == LOOK_UNNAMED ? '?' : native[i];
	}
	python_stack_free(&stack);
	return text;
}

Test(python_merge, frames_go_to_the_call_of_the_loop_that_runs_them)
{
	cr_assert_str_eq(merged("FPEDFFDEN", "2-7--", ANCHORS), "FabFFcde");
	cr_assert_str_eq(merged("FPEDFFDEN", "--", 0), "FaFFb");
}

Test(python_merge, a_call_of_the_loop_that_has_only_begun_has_no_frame)
{
	cr_assert_str_eq(merged("FEFDE", "1", ANCHORS), "FaF");
	cr_assert_str_eq(merged("FEFDE", "-", 0), "FaF");
}

Test(python_merge, calls_whose_frames_were_not_captured_are_unnamed)
{
	cr_assert_str_eq(merged("FEFEF", "", ANCHORS), "F?F?F");
	cr_assert_str_eq(merged("FEFEFE", "1", ANCHORS), "FaF?F");
}

Test(python_merge, frames_beyond_a_truncated_stack_come_first)
{
	cr_assert_str_eq(merged("FDEF", "0-2", ANCHORS | TRUNCATED), "abFcF");
	cr_assert_str_eq(merged("FDEF", "---", TRUNCATED), "abFcF");
}

Test(python_merge, work_stays_and_the_execution_of_bytecode_does_not)
{
	cr_assert_str_eq(merged("FEPINF", "1", ANCHORS), "FaF");
	cr_assert_str_eq(merged("FEDBINPF", "1", ANCHORS), "FaBIPF");
	cr_assert_str_eq(merged("FEBIDE", "15", ANCHORS), "FaBb");
	cr_assert_str_eq(merged("FEFPN", "1", ANCHORS), "FaFP");
	cr_assert_str_eq(merged("FPIN", "", ANCHORS), "FPIN");
}

Test(python_merge, the_collector_is_shown_only_while_it_collects)
{
	cr_assert_str_eq(merged("FEPCCN", "1", ANCHORS | COLLECTING), "FaC");
	cr_assert_str_eq(merged("FEPCCN", "1", ANCHORS), "Fa");
}

Test(python_merge, a_wait_for_the_gil_is_one_frame)
{
	cr_assert_str_eq(merged("FENGWF", "1", ANCHORS), "FaG");
	cr_assert_str_eq(merged("FEFWF", "1", ANCHORS), "FaFWF");
}

Test(python_merge, a_host_in_the_same_binary_keeps_its_frames)
{
	cr_assert_str_eq(merged("FHNPNEDH", "5", ANCHORS | EMBEDDED), "FHNaH");
}
