/* The true shares of tests/programs/shares.c, in every table. */
#include <criterion/criterion.h>

#include "base/text.h"
#include "support/report.h"
#include "support/truth.h"

/* Sixty samples of the 3,000. Each thread's timer misses a stretch by about one at each end. */
#define POINTS 2.0

#define LEAF "big_leaf small_leaf"
#define LIBRARY_THREAD "use_library library_work"

#define assert_share(table, name, column, range) \
	assert_within(csv_number(table, "function", name, column), range, POINTS)
#define assert_load(table, key_column, key, range) \
	assert_within(csv_number(table, key_column, key, "load_pct"), range, POINTS)

static struct truth truth;

static struct range self(const char *names)
{
	return truth_self_pct(truth, names);
}

static struct range total(const char *names)
{
	return truth_total_pct(truth, names);
}

static struct range self_among(const char *part, const char *whole)
{
	return range_pct(truth_self_ms(truth, part), truth_self_ms(truth, whole));
}

static struct range total_among(const char *part, const char *whole)
{
	return range_pct(truth_total_ms(truth, part), truth_total_ms(truth, whole));
}

static struct range exactly(double share)
{
	return (struct range){ share, share };
}

static void check_threads_and_binaries(void)
{
	struct csv threads = report("run.pitop --view threads");
	struct csv binaries = report("run.pitop --view binaries");

	assert_load(threads, "thread", "shares", total("recurse?"));
	assert_load(threads, "thread", "callers", total(LEAF));
	assert_load(threads, "thread", "library", total(LIBRARY_THREAD));
	cr_assert_str_eq(csv_text(threads, "thread", "library", "process"), "shares");
	cr_assert_str_eq(csv_text(threads, "thread", "library", "command"), "shares an argument");
	cr_assert_str_eq(csv_text(threads, "thread", "library", "pid"),
			 csv_text(threads, "thread", "shares", "tid"));
	assert_load(binaries, "binary", "shares", self(LEAF " use_library recurse?"));
	assert_load(binaries, "binary", "libshared.so", self("library_work"));
	cr_assert_str_eq(csv_text(binaries, "binary", "shares", "path"),
			 built_path("tests/programs"));
}

static void check_functions(void)
{
	struct csv functions = report("run.pitop --view functions");
	struct csv calls = report("run.pitop --view calls");

	cr_assert_str_eq(csv_cell(functions, 0, "function"), "leaf");
	assert_share(functions, "leaf", "load_pct", self(LEAF));
	assert_share(functions, "library_work", "load_pct", self("library_work"));
	assert_share(functions, "use_library", "load_pct", self("use_library"));
	assert_share(functions, "use_library", "total_pct", total(LIBRARY_THREAD));
	assert_share(functions, "big_caller", "total_pct", total("big_leaf"));
	assert_share(functions, "recurse", "load_pct", self("recurse?"));
	assert_share(functions, "recurse", "total_pct", total("recurse?"));
	assert_share(functions, "main", "total_pct", total("recurse?"));
	cr_assert_eq(strtoull(csv_text(functions, "function", "leaf", "start"), NULL, 16),
		     strtoull(shell_ok("nm \"$(command -v shares)\" | grep ' leaf$'"), NULL, 16));

	assert_share(calls, "leaf", "is_called_pct", self(LEAF));
	assert_share(calls, "leaf", "is_caller_pct", exactly(0));
	assert_share(calls, "big_caller", "is_caller_pct", self("big_leaf"));
	assert_share(calls, "small_caller", "is_caller_pct", self("small_leaf"));
	assert_share(calls, "use_library", "is_caller_pct", self("library_work"));
	assert_share(calls, "recurse", "is_caller_pct", self("recurse[2-8]"));
}

static void check_callers_and_callees(void)
{
	struct csv of_leaf = report("run.pitop --view callers --function leaf");
	struct csv of_recurse = report("run.pitop --view callers --function recurse");
	struct csv from_thread = report("run.pitop --view callees --function run_callers");
	struct csv from_user = report("run.pitop --view callees --function use_library");

	assert_share(of_leaf, "big_caller", "calls_pct", self_among("big_leaf", LEAF));
	assert_share(of_leaf, "small_caller", "calls_pct", self_among("small_leaf", LEAF));
	assert_share(of_leaf, "big_caller", "total_pct", total_among("big_leaf", LEAF));
	assert_share(of_leaf, "big_caller", "is_caller_pct", self("big_leaf"));
	assert_share(of_recurse, "recurse", "calls_pct", self_among("recurse[2-8]", "recurse?"));
	assert_share(of_recurse, "recurse", "total_pct", total_among("recurse[2-8]", "recurse?"));
	assert_share(of_recurse, "main", "calls_pct", self_among("recurse1", "recurse?"));
	assert_share(of_recurse, "main", "total_pct", exactly(100));
	/* Neither caller ever runs itself, yet the walk down finds them. */
	assert_share(from_thread, "big_caller", "total_pct", total_among("big_leaf", LEAF));
	assert_share(from_thread, "small_caller", "total_pct", total_among("small_leaf", LEAF));
	assert_share(from_user, "library_work", "calls_pct", exactly(100));
	assert_share(from_user, "library_work", "total_pct",
		     total_among("library_work", LIBRARY_THREAD));
}

static void check_filters(void)
{
	struct csv in_thread = report("run.pitop --view functions --thread library");
	struct csv in_binary = report("run.pitop --view threads --binary libshared.so");
	struct csv in_function = report("run.pitop --view threads --function leaf");
	struct csv rows = report("run.pitop --view functions --binary shares");

	/* Shares stay shares of all samples. */
	assert_share(in_thread, "library_work", "load_pct", self("library_work"));
	cr_assert_eq(csv_find(in_thread, "function", "leaf"), -1);
	cr_assert_eq(in_binary.row_count, 1);
	assert_load(in_binary, "thread", "library", self("library_work"));
	cr_assert_eq(in_function.row_count, 1);
	assert_load(in_function, "thread", "callers", self(LEAF));
	cr_assert_eq(csv_find(rows, "function", "library_work"), -1);
	assert_share(rows, "use_library", "total_pct", total(LIBRARY_THREAD));
	cr_assert_eq(report("run.pitop --top 2").row_count, 2);
}

/* The share of the folded lines that start and end so. */
static double folded_share(const char *start, const char *end)
{
	char *rest = scratch_text("%s", shell_ok("pitop export run.pitop --format folded -o -"));
	double matching = 0, all = 0;

	for (char *line; (line = strsep(&rest, "\n")) && *line;) {
		char *space = strrchr(line, ' ');
		char *end_of_count;
		double count = (double)strtol(space, &end_of_count, 10);

		cr_assert_str_empty(end_of_count, "some readers take only whole counts");
		*space = '\0';
		all += count;
		matching += text_starts_with(line, start) && text_ends_with(line, end) ? count : 0;
	}
	/* The count of a folded line is milliseconds. */
	assert_within(all, truth_process_ms(truth), 3000 * POINTS / 100);
	return 100 * matching / all;
}

Test(shares, are_right_in_every_table)
{
	require_right(RIGHT_OWN_PROGRAMS);
	shell_ok("pitop record -o run.pitop -- shares an argument");
	truth = truth_take();
	cr_assert_str_eq(summary_text("run.pitop", "backend"), best_backend());
	cr_assert_geq(summary_number("run.pitop", "complete_pct"), 99);
	check_threads_and_binaries();
	check_functions();
	check_callers_and_callees();
	check_filters();
	assert_within(folded_share("callers;", ";run_callers;big_caller;leaf"), self("big_leaf"),
		      POINTS);
	assert_within(folded_share("shares;_start;", ";main;recurse;recurse;recurse"),
		      self("recurse3"), POINTS);
}
