/* The names and true shares of the code that tests/programs/jit.c makes. */
#include <criterion/criterion.h>

#include "base/text.h"
#include "support/report.h"

#define POINTS 3.0

static void record(const char *arguments)
{
	require_right(RIGHT_OWN_PROGRAMS);
	shell_ok("pids=$(pitop record -o run.pitop %s) && "
		 "for pid in $pids; do rm /tmp/perf-$pid.map; done",
		 arguments);
}

Test(jit, code_gets_the_name_that_it_had_when_it_ran)
{
	record("-- jit 'JS:*first /app/main.js:3'");
	struct csv functions = report("run.pitop --view functions");

	assert_near(csv_number(functions, "function", "JS:*first /app/main.js:3", "load_pct"), 50,
		    POINTS);
	assert_near(csv_number(functions, "function", "replaced", "load_pct"), 30, POINTS);
	assert_near(csv_number(functions, "function", "late", "load_pct"), 20, POINTS);
	assert_near(csv_number(functions, "function", "outer", "total_pct"), 100, POINTS);
	assert_near(csv_number(functions, "function", "main", "total_pct"), 100, POINTS);
	cr_assert_str_eq(csv_text(functions, "function", "late", "binary"), "[jit]");
	cr_assert_str_eq(csv_text(functions, "function", "late", "start"), "0x10000080");
}

Test(jit, names_belong_to_their_process)
{
	record("-- sh -c 'jit left & jit right; wait'");
	struct csv functions = report("run.pitop --view functions");

	assert_near(csv_number(functions, "function", "left", "load_pct"), 25, POINTS);
	assert_near(csv_number(functions, "function", "right", "load_pct"), 25, POINTS);
	cr_assert_eq(report("run.pitop --view threads --function left").row_count, 1);
}

Test(jit, code_has_no_names_without_the_dynamic_binary_sampler)
{
	record("--disable itt -- jit first");
	struct csv functions = report("run.pitop --view functions");

	cr_assert_eq(csv_find(functions, "function", "first"), -1);
	cr_assert(text_starts_with(csv_cell(functions, 0, "function"), "Function at 0x100000"));
	cr_assert_str_eq(csv_cell(functions, 0, "binary"), "[anonymous]");
}
