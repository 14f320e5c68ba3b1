/* --under and the key u, on recordings whose every weight is known. */
#include <criterion/criterion.h>

#include "base/clock.h"
#include "support/made_profile.h"
#include "support/report.h"
#include "support/terminal.h"

/* 100 ms besides the copying under parse(), which recurses once. */
static void save_recording(const char *name, uint64_t parse_copy_ms)
{
	struct made_profile made;

	made_profile_init(&made);
	made_profile_sample(&made, 0, "reader", "main parse parse copy", parse_copy_ms * NS_PER_MS);
	made_profile_sample(&made, 1, "reader", "main parse", 10 * NS_PER_MS);
	made_profile_sample(&made, 2, "reader", "main copy", 25 * NS_PER_MS);
	made_profile_sample(&made, 3, "writer", "main print copy", 60 * NS_PER_MS);
	made_profile_sample(&made, 4, "writer", "? deep copy", 5 * NS_PER_MS);
	made_profile_save(&made, NS_PER_SECOND, name);
	made_profile_free(&made);
}

Test(under, narrows_every_table_and_export)
{
	save_recording("run.pitop", 100);
	struct csv functions = report("run.pitop --under parse");
	struct csv threads = report("run.pitop --under parse --view threads");

	assert_near(csv_number(functions, "function", "copy", "self"), 100, 0);
	assert_near(csv_number(functions, "function", "main", "total"), 110, 0);
	cr_assert_eq(functions.row_count, 3);
	cr_assert_eq(threads.row_count, 1);
	assert_near(csv_number(threads, "thread", "reader", "load_pct"), 55, 0);
	cr_assert_eq(report("run.pitop --under parse --view callers --function copy").row_count, 1);
	assert_near(csv_sum(report("run.pitop --under '[truncated]'"), "self"), 5, 0);
	cr_assert_str_eq(shell_ok("pitop export run.pitop --under print -o - | cut -d' ' -f1"),
			 "writer;main;print;copy\n");
	assert_refused(shell("pitop report run.pitop --under prase"), 1, "did you mean parse?");
}

Test(under, narrows_both_sides_of_a_diff)
{
	save_recording("before.pitop", 100);
	save_recording("after.pitop", 300);
	struct csv grown = csv_parse(
		shell_ok("pitop diff before.pitop after.pitop --format csv --under parse"));
	struct csv cut = csv_parse(
		shell_ok("pitop diff before.pitop after.pitop --format csv --under '[truncated]'"));

	assert_near(csv_number(grown, "function", "copy", "before"), 100, 0);
	assert_near(csv_number(grown, "function", "copy", "after"), 300, 0);
	assert_near(csv_sum(cut, "after"), 5, 0);
}

Test(under, is_a_key_on_the_screens)
{
	save_recording("run.pitop", 100);
	terminal_start(80, 24, "pitop run.pitop");
	terminal_await("95\\.0 .* copy ");
	terminal_keys("3 /");
	terminal_type("print");
	terminal_keys("Enter u");
	terminal_await("Functions in stacks under print");
	terminal_await("30\\.0 .* copy ");
	terminal_await_gone("reader");
	terminal_keys("u");
	terminal_await("95\\.0 .* copy ");
}
