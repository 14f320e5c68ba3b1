/* The tree of processes, and the titles that tell processes of one name apart. */
#include <criterion/criterion.h>

#include "base/text.h"
#include "support/released.h"
#include "support/report.h"
#include "support/terminal.h"
#include "support/truth.h"

/* The shell runs sleep and then workers, which forks twice. Returns the shell's pid. */
static const char *record_family(void)
{
	require_right(RIGHT_OWN_PROGRAMS);
	return shell_ok("pitop record -o run.pitop -- "
			"sh -c 'printf %%s $$; sleep 0.2; workers 300 +100 400; true'");
}

static double number_at(struct csv table, size_t row, const char *column)
{
	cr_assert_str_not_empty(csv_cell(table, row, column), "%s", table.text);
	return strtod(csv_cell(table, row, column), NULL);
}

Test(process_tree, has_each_process_once_after_its_parent)
{
	static const struct {
		const char *name;
		size_t parent;
		double cpu_ms;
	} expected[] = { { "sh" },
			 { "sleep", 0 },
			 { "workers", 0, 100 },
			 { "workers", 2, 300 },
			 { "workers", 2, 400 } };
	const char *shell_pid = record_family();
	struct csv tree = report("run.pitop --view processes");

	cr_assert(text_starts_with(tree.text,
				   "process,pid,parent_pid,start_s,end_s,cpu_ms,command\n"));
	/* Unsampled time whose process is not known has a row of its own. */
	cr_assert_eq(tree.row_count - (csv_find(tree, "process", "[unknown]") >= 0),
		     ARRAY_SIZE(expected), "%s", tree.text);
	cr_assert_str_eq(csv_cell(tree, 0, "pid"), shell_pid);
	for (size_t row = 1; row < ARRAY_SIZE(expected); row++) {
		size_t parent = expected[row].parent;

		cr_assert_str_eq(csv_cell(tree, row, "process"), expected[row].name);
		cr_assert_str_eq(csv_cell(tree, row, "parent_pid"), csv_cell(tree, parent, "pid"));
		cr_assert_geq(number_at(tree, row, "start_s"), number_at(tree, parent, "start_s"));
		cr_assert_leq(number_at(tree, row, "end_s"), number_at(tree, parent, "end_s"));
		assert_near(number_at(tree, row, "cpu_ms"), expected[row].cpu_ms,
			    ADDS_UP_MS + spin_tolerance(expected[row].cpu_ms + 1));
	}
	cr_assert_geq(number_at(tree, 1, "end_s") - number_at(tree, 1, "start_s"), 0.199);
	cr_assert_geq(number_at(tree, 4, "start_s") - number_at(tree, 3, "end_s"), 0.099);
	cr_assert_str_eq(csv_cell(tree, 4, "command"), "workers: 400");
	cr_assert_eq(report("run.pitop --view processes --under work").row_count, 3);
}

Test(process_tree, is_a_screen_and_titles_tell_workers_apart)
{
	record_family();
	terminal_start(80, 24, "pitop run.pitop");
	terminal_await("workers: 300 ");
	terminal_await("workers: 400 ");
	terminal_keys("P");
	terminal_await("[0-9]  sh ");
	terminal_await("[0-9]    sleep ");
	terminal_await("[0-9]      workers .* workers: 400");
	terminal_keys("Down Down Down Enter");
	terminal_await("Functions in workers");
	terminal_await(" work ");
}

Test(process_tree, an_older_recording_says_what_it_lacks)
{
	const char *old = scratch_keep(realpath(RELEASED_RECORDING, NULL));

	assert_refused(shell("pitop report '%s' --view processes", old), 0, "has no parents");
	assert_refused(shell("pitop report '%s' --view threads --group cgroup", old), 0,
		       "has no cgroups");
	assert_refused(shell("pitop report '%s' --cgroup /", old), 1, "has no cgroups");
}
