/* Names and callers in the awkward places of tests/programs/corners.c. */
#include <criterion/criterion.h>

#include "base/text.h"
#include "support/report.h"
#include "support/truth.h"

#ifdef __aarch64__
#define SYSTEM_CALL_ENTRY "do_el0_svc"
#else
#define SYSTEM_CALL_ENTRY "do_syscall_64"
#endif

/* Per cent of a run that loading, exiting and a busy machine's interrupts may take. */
#define START_AND_END 10

static struct csv record_corner(const char *name)
{
	require_right(RIGHT_OWN_PROGRAMS);
	shell_ok("pitop record -o run.pitop -- corners %s", name);
	return report("run.pitop --view functions");
}

static double share(struct csv table, const char *function, const char *column)
{
	return csv_number(table, "function", function, column);
}

/* Eight samples of the 400. The thread's timer misses a stretch by about one at each end. */
#define assert_load(table, function, truth, stretch) \
	assert_within(share(table, function, "load_pct"), truth_self_pct(truth, stretch), 2)

/* All the time is under the function, and it is followed from there to the root. */
static void assert_under(struct csv functions, const char *function)
{
	/* The loader has a _start too, whose row comes first if a sample was executing in it. */
	struct csv own = report("run.pitop --view functions --binary corners");

	assert_near(share(functions, function, "total_pct"), 100, START_AND_END);
	cr_assert_geq(share(own, "_start", "total_pct"),
		      share(functions, function, "total_pct") - 1);
}

Test(stacks, pass_through_a_signal_handler)
{
	struct csv functions = record_corner("signal");

	assert_load(functions, "in_handler", truth_take(), "in_handler");
	assert_under(functions, "raises_signal");
}

Test(stacks, pass_through_the_vdso)
{
	assert_under(record_corner("vdso"), "reads_clock");
	cr_assert_gt(
		csv_number(report("run.pitop --view binaries"), "binary", "[vdso]", "load_pct"),
		10);
}

Test(stacks, go_from_the_kernel_into_the_program)
{
	require_right(RIGHT_KERNEL);
	if (shell("grep -m1 ' T ' /proc/kallsyms | grep -v '^0000000000000000'").status)
		cr_skip_test("the kernel hides its symbols from this user");
	struct csv functions = record_corner("kernel");

	assert_under(functions, "enters_kernel");
	cr_assert_str_eq(csv_text(functions, "function", SYSTEM_CALL_ENTRY, "binary"), "[kernel]");
	cr_assert_null(strstr(functions.text, "__ia32_"), "%s", functions.text);
	assert_near(share(report("run.pitop --view callers --function getppid"), "enters_kernel",
			  "total_pct"),
		    100, 0);
}

Test(stacks, keep_a_caller_that_ends_in_its_call)
{
	assert_under(record_corner("noreturn"), "ends_in_call");
}

Test(stacks, pass_through_a_realigned_frame)
{
	assert_under(record_corner("realigned"), "has_odd_frame");
}

Test(stacks, say_truncated_where_the_copy_ends_and_a_setting_lengthens_it)
{
	require_right(RIGHT_OWN_PROGRAMS);
	shell_ok("pitop record --set gfc.stack_copy_kb=16 -o run.pitop -- corners big");
	struct csv functions = report("run.pitop");
	struct csv callers = report("run.pitop --view callers --function big_frame");

	assert_near(summary_number("run.pitop", "complete_pct"), 0, 3);
	assert_within(share(functions, "[truncated]", "total_pct"),
		      truth_total_pct(truth_take(), "in_handler"), 2);
	assert_near(share(callers, "[truncated]", "total_pct"), 100, 1);
	cr_assert(strstr(shell_ok("pitop export run.pitop --format folded -o -"),
			 "corners;[truncated];big_frame;in_handler "));

	shell_ok("pitop record --set gfc.stack_copy_kb=63 -o run.pitop -- corners big");
	assert_under(report("run.pitop"), "big_frame");
}

Test(stacks, are_the_executing_function_alone_while_their_sampler_is_off)
{
	require_right(RIGHT_OWN_PROGRAMS);
	shell_ok("pitop record --disable gfc -o run.pitop -- corners signal");
	struct csv callers = report("run.pitop --view callers --function in_handler");

	assert_load(report("run.pitop"), "in_handler", truth_take(), "in_handler");
	cr_assert_eq(callers.row_count, 1);
	cr_assert_str_eq(csv_cell(callers, 0, "function"), "[truncated]");
	cr_assert_str_eq(summary_text("run.pitop", "sampler.gfc"), "off");
}

Test(names, are_demangled_and_overloads_must_be_told_apart)
{
	struct csv functions = record_corner("mangled");
	struct truth truth = truth_take();

	assert_load(functions, "shapes::area(int, char const*)", truth, "cxx_function");
	assert_load(functions, "shapes::area(double)", truth, "cxx_overload");
	assert_load(functions, "demo::spin", truth, "rust_function");

	struct outcome ambiguous =
		shell("pitop report run.pitop --view callers --function shapes::area");
	const char *start = csv_text(functions, "function", "shapes::area(double)", "start");

	assert_refused(ambiguous, 1, "shapes::area(int, char const*)@0x");
	assert_refused(ambiguous, 1, scratch_text("shapes::area(double)@%s", start));
	cr_assert_str_eq(
		csv_cell(report("run.pitop --view callers --function 'shapes::area(double)@%s'",
				start),
			 0, "function"),
		"has_mangled_callees");
}

Test(names, of_stripped_code_are_its_function_ranges)
{
	require_right(RIGHT_OWN_PROGRAMS);
	shell_ok("strip -o bare \"$(command -v corners)\" && "
		 "pitop record -o run.pitop -- ./bare mangled && rm bare");
	const char *symbols = "nm \"$(command -v corners)\" | sed -n 's/^0*\\(.*\\) . "
			      "%s$/bare+0x\\1/p' | tr -d '\\n'";
	const char *leaf = shell_ok(symbols, "_ZN6shapes4areaEiPKc");
	struct csv callers = report("run.pitop --view callers --function %s", leaf);

	assert_load(report("run.pitop"), leaf, truth_take(), "cxx_function");
	cr_assert_str_eq(csv_cell(callers, 0, "function"),
			 shell_ok(symbols, "has_mangled_callees"));
	cr_assert_geq(summary_number("run.pitop", "complete_pct"), 98);
}

Test(names, survive_a_touch_and_tell_two_builds_of_one_path_apart)
{
	require_right(RIGHT_OWN_PROGRAMS);
	shell_ok("cp \"$(command -v corners)\" one && cp \"$(command -v corners)\" app && "
		 "printf '\\4\\0\\0\\0\\4\\0\\0\\0\\3\\0\\0\\0GNU\\0\\1\\2\\3\\4' >note && "
		 "objcopy --update-section .note.gnu.build-id=note one two && "
		 "pitop record -o run.pitop -- sh -c "
		 "'./app mangled & sleep 0.02; touch app; wait; mv two app; ./app mangled'");
	assert_refused(shell("pitop report run.pitop --function demo::spin"), 1, "app  01020304");
	cr_assert_eq(report("run.pitop --function demo::spin --binary 01020304").row_count, 1);
	cr_assert_null(strstr(report("run.pitop --binary app").text, "not found"));
}

Test(stacks, do_not_skip_the_caller_of_generated_code_without_a_frame)
{
	struct csv functions = record_corner("frameless");
	struct csv callers = report("run.pitop --view callers --function '%s'",
				    csv_cell(functions, 0, "function"));

	cr_assert_gt(callers.row_count, 0);
	for (size_t row = 0; row < callers.row_count; row++)
		cr_assert(strstr("calls_generated_leaf [truncated]",
				 csv_cell(callers, row, "function")));
}

#ifdef __x86_64__
Test(stacks, lead_back_from_a_new_stack_by_frame_pointers)
{
	struct csv functions = record_corner("switched");

	assert_near(share(functions, "on_new_stack", "total_pct"), 100, START_AND_END);
	assert_near(share(functions, "main", "total_pct"), 100, START_AND_END);
}
#endif

Test(names, that_a_program_chose_cannot_break_the_output)
{
	record_corner("nasty");
	cr_assert_str_eq(csv_cell(report("run.pitop --view threads"), 0, "thread"),
			 "'=1;\"a\",?[2J??");
	cr_assert(strstr(shell_ok("pitop report run.pitop --view threads --format json"),
			 "\"thread\":\"=1;\\\"a\\\",?[2J??\""));
	cr_assert(strstr(shell_ok("pitop export run.pitop --format folded -o -"),
			 "=1:\"a\",?[2J??;_start;"));
	cr_assert_null(strchr(shell_ok("pitop run.pitop"), '\033'));
}
