/* Loading the module must not lose what BPF sees. */
#include <criterion/criterion.h>

#include "support/report.h"
#include "support/truth.h"

static struct csv record(const char *command)
{
	shell_ok("pitop record -o run.pitop -- %s", command);
	cr_assert_str_eq(summary_text("run.pitop", "backend"), "module");
	return report("run.pitop");
}

Test(with_bpf, threads_that_are_shorter_than_a_period_are_sampled)
{
	struct csv functions = record("elusive threads");
	struct range task = truth_cpu_ms(truth_take(), "task");

	/* A thread's own clock also holds its start, which is before the 0.4 ms of its function. */
	task.least = 1000 * 0.4;
	assert_within(csv_number(functions, "function", "task", "total"), task,
		      count_tolerance(task.most));
}

Test(with_bpf, a_frame_of_256_kb_has_its_caller)
{
	record("towering");
	cr_assert_eq(csv_number(report("run.pitop --view callers --function under_large_frame"),
				"function", "main", "total_pct"),
		     100);
}
