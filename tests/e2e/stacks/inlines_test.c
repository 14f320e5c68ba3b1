/* Inlined functions, lines, and functions that share a name, in tests/programs/inlining.c. */
#include <criterion/criterion.h>

#include "base/text.h"
#include "support/inlining.h"

static struct csv record(const char *mode)
{
	require_right(RIGHT_OWN_PROGRAMS);
	/* The recording must stand without the binary. */
	shell_ok("cp \"$(command -v inlining_timed)\" app && pitop record -o run.pitop -- ./app %s "
		 "&& rm "
		 "app",
		 mode);
	return report("run.pitop");
}

static double share(struct csv table, const char *function, const char *column)
{
	return csv_number(table, "function", function, column);
}

Test(inlines, are_frames_of_their_own_with_one_row_for_all_copies)
{
	struct csv functions = record("nested");
	struct csv callers = report("run.pitop --view callers --function both");

	assert_has_inlines("run.pitop");
	assert_spun(share(functions, "middle", "load_pct"), inlining_self_pct(40));
	assert_spun(share(functions, "middle", "total_pct"), inlining_total_pct(140));
	assert_spun(share(functions, "outer", "load_pct"), inlining_self_pct(20));
	assert_spun(share(functions, "both", "load_pct"), inlining_self_pct(20));
	cr_assert_str_empty(
		csv_cell(functions, csv_find(functions, "function", "outer"), "inlined"));
	cr_assert_str_empty(csv_cell(functions, csv_find(functions, "function", "inner"), "start"));
	assert_near(csv_number(callers, "function", "main", "total_pct"), 50,
		    sliced_share_tolerance(50, 20));
	assert_near(csv_number(callers, "function", "outer", "total_pct"), 50,
		    sliced_share_tolerance(50, 20));
	cr_assert(strstr(shell_ok("pitop export run.pitop"), ";main;outer;middle;inner "));
}

Test(inlines, fold_into_the_function_that_holds_them)
{
	record("nested");
	struct csv functions = report("run.pitop --no-inline");
	const char *folded = shell_ok("pitop export run.pitop --no-inline");

	assert_spun(share(functions, "outer", "load_pct"), inlining_self_pct(170));
	cr_assert_eq(csv_find(functions, "inlined", "yes"), -1);
	cr_assert(strstr(folded, ";main;outer ") && !strstr(folded, "middle"));
	assert_refused(shell("pitop report run.pitop --no-inline --view callers --function inner"),
		       1, "was inlined");
}

Test(inlines, are_not_looked_for_when_the_setting_is_off)
{
	require_right(RIGHT_OWN_PROGRAMS);
	shell_ok("pitop record --set general.debug_info=false -o run.pitop -- inlining_timed "
		 "nested");
	assert_spun(share(report("run.pitop"), "outer", "load_pct"), inlining_self_pct(170));
}

static double line_share(struct csv lines, const char *words, const char *column)
{
	return csv_number(lines, "line", inlining_line(words), column);
}

Test(lines, have_their_own_time_and_that_of_their_calls)
{
	struct csv functions = record("nested");
	struct csv lines = report("run.pitop --view lines --function outer");
	struct csv folded = report("run.pitop --view lines --function outer --no-inline");

	cr_assert(text_starts_with(lines.text, "load_pct,samples,file,line,"));
	cr_assert(text_ends_with(csv_cell(lines, 0, "file"), "/tests/programs/inlining.c"));
	cr_assert_str_eq(csv_cell(lines, 0, "line"), inlining_line("outer spins"));
	cr_assert_eq(csv_sum(lines, "samples"),
		     csv_number(functions, "function", "outer", "samples"));
	assert_spun(line_share(lines, "outer spins", "load_pct"), inlining_self_pct(20));
	cr_assert_eq(line_share(lines, "outer calls middle", "load_pct"), 0);
	assert_spun(line_share(lines, "outer calls middle", "total_pct"), inlining_total_pct(140));
	assert_spun(line_share(lines, "outer calls leaf", "total_pct"), inlining_total_pct(20));
	assert_spun(line_share(folded, "outer calls middle", "load_pct"), inlining_self_pct(140));
	assert_spun(line_share(report("run.pitop --view lines --function middle"), "middle calls",
			       "total_pct"),
		    inlining_total_pct(100));
}

Test(lines, are_said_to_be_missing_without_debug_information)
{
	require_right(RIGHT_OWN_PROGRAMS);
	shell_ok(
		"strip -g -o app \"$(command -v inlining)\" && pitop record -o run.pitop -- ./app");
	struct outcome outcome =
		shell("pitop report run.pitop --view lines --function outer --format csv");
	struct csv lines = csv_parse(outcome.out);

	cr_assert(strstr(outcome.err, "has no lines"));
	cr_assert_eq(lines.row_count, 1);
	cr_assert_str_empty(csv_cell(lines, 0, "line"));
}

static double total_of(const char *function)
{
	struct csv rows = report("run.pitop --function %s", function);

	cr_assert_eq(rows.row_count, 1);
	return strtod(csv_cell(rows, 0, "total_pct"), NULL);
}

Test(namesakes, are_told_apart_by_their_source_files)
{
	struct csv functions = record("twins");

	cr_assert_str_eq(csv_text(functions, "function", "helper", "variant"), "inlining.c");
	assert_refused(shell("pitop report run.pitop --function helper"), 1, "helper@other.c");
	assert_refused(shell("pitop report run.pitop --function step"), 1, "step@other.c@inlined");
	assert_spun(total_of("helper@inlining.c"), inlining_total_pct(80));
	assert_spun(total_of("helper@other.c"), inlining_total_pct(60));
	assert_spun(total_of("step@inlining.c"), inlining_total_pct(40));
	assert_spun(total_of("step@other.c@inlined"), inlining_total_pct(20));
}

Test(names, of_cold_parts_are_their_function_s)
{
	if (shell("nm \"$(command -v inlining_timed)\" | grep has_cold_part.cold").status)
		cr_skip_test("this compiler makes no cold parts");
	struct csv functions = record("cold");

	assert_spun(share(functions, "has_cold_part", "load_pct"), inlining_self_pct(200));
	cr_assert_null(strstr(functions.text, ".cold"));
	cr_assert_str_eq(csv_cell(report("run.pitop --view callers --function has_cold_part"), 0,
				  "function"),
			 "main");
}
