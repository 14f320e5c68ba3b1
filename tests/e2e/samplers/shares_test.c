/* The true shares of tests/programs/shares.c, in every table. */
#include <criterion/criterion.h>

#include "base/text.h"
#include "support/report.h"

#define POINTS 2.0

#define assert_share(table, name, column, expected) \
	assert_near(csv_number(table, "function", name, column), expected, POINTS)

static void check_threads_and_binaries(void)
{
	struct csv threads = report("run.pitop --view threads");
	struct csv binaries = report("run.pitop --view binaries");

	assert_near(csv_number(threads, "thread", "shares", "load_pct"), 20, POINTS);
	assert_near(csv_number(threads, "thread", "callers", "load_pct"), 40, POINTS);
	assert_near(csv_number(threads, "thread", "library", "load_pct"), 40, POINTS);
	cr_assert_str_eq(csv_text(threads, "thread", "library", "process"), "shares");
	cr_assert_str_eq(csv_text(threads, "thread", "library", "command"), "shares an argument");
	cr_assert_str_eq(csv_text(threads, "thread", "library", "pid"),
			 csv_text(threads, "thread", "shares", "tid"));
	assert_near(csv_number(binaries, "binary", "shares", "load_pct"), less_kernel(75), POINTS);
	assert_near(csv_number(binaries, "binary", "libshared.so", "load_pct"), less_kernel(25),
		    POINTS);
	cr_assert_str_eq(csv_text(binaries, "binary", "shares", "path"),
			 built_path("tests/programs"));
}

static void check_functions(void)
{
	struct csv functions = report("run.pitop --view functions");
	struct csv calls = report("run.pitop --view calls");

	cr_assert_str_eq(csv_cell(functions, 0, "function"), "leaf");
	assert_share(functions, "leaf", "load_pct", less_kernel(40));
	assert_share(functions, "library_work", "load_pct", less_kernel(25));
	assert_share(functions, "use_library", "load_pct", less_kernel(15));
	assert_share(functions, "use_library", "total_pct", 40);
	assert_share(functions, "big_caller", "total_pct", 30);
	assert_share(functions, "recurse", "load_pct", less_kernel(20));
	assert_share(functions, "recurse", "total_pct", 20);
	assert_share(functions, "main", "total_pct", 20);
	cr_assert_eq(strtoull(csv_text(functions, "function", "leaf", "start"), NULL, 16),
		     strtoull(shell_ok("nm \"$(command -v shares)\" | grep ' leaf$'"), NULL, 16));

	assert_share(calls, "leaf", "is_called_pct", less_kernel(40));
	assert_share(calls, "leaf", "is_caller_pct", 0);
	assert_share(calls, "big_caller", "is_caller_pct", less_kernel(30));
	assert_share(calls, "small_caller", "is_caller_pct", less_kernel(10));
	assert_share(calls, "use_library", "is_caller_pct", less_kernel(25));
	assert_share(calls, "recurse", "is_caller_pct", less_kernel(17.5));
}

static void check_callers_and_callees(void)
{
	struct csv of_leaf = report("run.pitop --view callers --function leaf");
	struct csv of_recurse = report("run.pitop --view callers --function recurse");
	struct csv from_thread = report("run.pitop --view callees --function run_callers");
	struct csv from_user = report("run.pitop --view callees --function use_library");

	assert_share(of_leaf, "big_caller", "calls_pct", 75);
	assert_share(of_leaf, "small_caller", "calls_pct", 25);
	assert_share(of_leaf, "big_caller", "total_pct", 75);
	assert_share(of_leaf, "big_caller", "is_caller_pct", less_kernel(30));
	assert_share(of_recurse, "recurse", "calls_pct", 87.5);
	assert_share(of_recurse, "recurse", "total_pct", 87.5);
	assert_share(of_recurse, "main", "calls_pct", 12.5);
	assert_share(of_recurse, "main", "total_pct", 100);
	/* Neither caller ever runs itself, yet the walk down finds them. */
	assert_share(from_thread, "big_caller", "total_pct", 75);
	assert_share(from_thread, "small_caller", "total_pct", 25);
	assert_share(from_user, "library_work", "calls_pct", 100);
	assert_share(from_user, "library_work", "total_pct", 62.5);
}

static void check_filters(void)
{
	struct csv in_thread = report("run.pitop --view functions --thread library");
	struct csv in_binary = report("run.pitop --view threads --binary libshared.so");
	struct csv in_function = report("run.pitop --view threads --function leaf");
	struct csv rows = report("run.pitop --view functions --binary shares");

	/* Shares stay shares of all samples. */
	assert_share(in_thread, "library_work", "load_pct", less_kernel(25));
	cr_assert_eq(csv_find(in_thread, "function", "leaf"), -1);
	cr_assert_eq(in_binary.row_count, 1);
	assert_near(csv_number(in_binary, "thread", "library", "load_pct"), less_kernel(25),
		    POINTS);
	cr_assert_eq(in_function.row_count, 1);
	assert_near(csv_number(in_function, "thread", "callers", "load_pct"), less_kernel(40),
		    POINTS);
	cr_assert_eq(csv_find(rows, "function", "library_work"), -1);
	assert_share(rows, "use_library", "total_pct", 40);
	cr_assert_eq(report("run.pitop --top 2").row_count, 2);
}

/* The share of the folded lines that start and end so. */
static double folded_share(const char *start, const char *end)
{
	char *rest = scratch_text("%s", shell_ok("pitop export run.pitop --format folded -o -"));
	double matching = 0, all = 0;

	for (char *line; (line = strsep(&rest, "\n")) && *line;) {
		char *space = strrchr(line, ' ');
		double count = strtod(space, NULL);

		*space = '\0';
		all += count;
		matching += text_starts_with(line, start) && text_ends_with(line, end) ? count : 0;
	}
	cr_assert_eq(all, summary_number("run.pitop", "samples"));
	return 100 * matching / all;
}

Test(shares, are_right_in_every_table)
{
	require_right(RIGHT_OWN_PROGRAMS);
	shell_ok("pitop record -o run.pitop -- shares an argument");
	cr_assert_str_eq(summary_text("run.pitop", "backend"), best_backend());
	cr_assert_geq(summary_number("run.pitop", "complete_pct"), 99);
	check_threads_and_binaries();
	check_functions();
	check_callers_and_callees();
	check_filters();
	assert_near(folded_share("callers;", ";run_callers;big_caller;leaf"), less_kernel(30),
		    POINTS);
	assert_near(folded_share("shares;_start;", ";main;recurse;recurse;recurse"),
		    less_kernel(2.5), POINTS);
}
