/* The copy of the stack grows by itself when stacks need more. */
#include <criterion/criterion.h>

#include "support/report.h"
#include "support/truth.h"

/* pitop looks at its samples at least every half second, in which each thread has gone on. */
#define MOST_CUT_MS (2 * 500)

static void check_growth(const char *user)
{
	require_right(RIGHT_OWN_PROGRAMS);
	shell_ok("cp \"$(command -v pitop)\" \"$(command -v deepening)\" .");
	shell_ok("%s ./pitop record --backend perf -o run.pitop -- ./deepening", user);
	struct truth truth = truth_take();
	struct range deep = truth_total_ms(truth, "deep");

	deep.least -= MOST_CUT_MS;
	assert_within(csv_number(report("run.pitop"), "function", "go_deep", "total"), deep, 10);
	/* Changing over takes no sample twice. */
	assert_within(csv_sum(report("run.pitop"), "self"), truth_process_ms(truth), 20);
}

Test(growth, makes_deep_stacks_whole)
{
	check_growth("without_bpf");
}

Test(growth, does_so_within_an_ordinary_users_locked_memory)
{
	check_growth(as_ordinary_user());
}

Test(growth, leaves_a_size_that_the_user_has_set)
{
	require_right(RIGHT_OWN_PROGRAMS);
	assert_refused(shell("pitop record --set gfc.stack_copy_kb=16 -o run.pitop -- deepening"),
		       0, "deeper than gfc.stack_copy_kb");
	/* All the time at the bottom is cut. Only a sample on the way down can reach go_deep(). */
	struct range deep = truth_total_ms(truth_take(), "deep");

	assert_within(csv_number(report("run.pitop"), "function", "[truncated]", "total"), deep,
		      spin_tolerance(deep.most));
}

Test(growth, does_not_cost_the_samples_of_a_program_that_forbids_tracing)
{
	require_right(RIGHT_OWN_PROGRAMS);
	shell_ok("cp \"$(command -v pitop)\" \"$(command -v plunge)\" .");
	shell_ok("%s ./pitop record --backend perf -o run.pitop -- ./plunge 48 closed",
		 as_ordinary_user());
	/* For this user, interrupts and switches are [unsampled], so only the spinning is sure. */
	assert_within(csv_number(report("run.pitop"), "function", "work", "total"),
		      truth_self_ms(truth_take(), "deep"), 20);
}
