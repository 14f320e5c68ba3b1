/* An event that fires in an interrupt is the interrupt's, and not that of the code it falls on. */
#include <criterion/criterion.h>

#include "support/sampling.h"

/* What tests/programs/interrupted.c does. */
#define WAKES 100
/* The wakeups fill the ring of single events, so each end of them is known to the next period. */
#define TOLERANCE (2 * 11)

#define RECORD "pitop record -o run.pitop --enable pec --set pec.perfcounter1="
#define EVENTS "run.pitop --measure counter1"

static void check_wakeups(const char *options)
{
	shell_ok(RECORD "sched:sched_waking %s -- interrupted", options);
	struct csv functions = report(EVENTS);
	double count =
		csv_number(report("run.pitop --view counters"), "counter", "perfcounter1", "sum");

	cr_assert_eq(csv_find(functions, "function", "spin"), -1, "%s", functions.text);
	assert_near(csv_sum(report(EVENTS " --thread interrupted"), "self"), WAKES, TOLERANCE);
	cr_assert_geq(csv_find(report(EVENTS " --view threads"), "thread", "[interrupts]"), 0);
	assert_near(csv_sum(functions, "self"), count, TOLERANCE);
	assert_near(csv_number(report(EVENTS " --view summary"), "key", "lost", "value"), 0,
		    TOLERANCE);
}

Test(interrupt_events, wakeups_by_timers_are_not_the_interrupted_function)
{
	require_tracepoints();
	check_wakeups("");
	assert_near(csv_number(report(EVENTS), "function", "wake_other", "total"), WAKES,
		    TOLERANCE);
	check_wakeups("--disable gfc");
}

/* The switch comes after the interrupt has ended, though its entry is still on the stack. */
Test(interrupt_events, a_preemption_belongs_to_the_function_that_loses_the_cpu)
{
	require_tracepoints();
	double preempted = strtod(shell_ok(RECORD "sched:sched_switch -- interrupted"), NULL);

	cr_assert_gt(preempted, 0);
	assert_near(csv_number(report(EVENTS), "function", "spin", "self"), preempted, TOLERANCE);
}
