/* Programs with a round period, in time or in events, get their true shares. */
#include <criterion/criterion.h>
#include <signal.h>

#include "support/sampling.h"
#include "support/truth.h"

#define SPIN_MS 400
#define FAULTS 56000

/* `second` and `third` make up the rest of the whole. */
static double share_of(struct csv functions, const char *function)
{
	static const char *const parts[] = { "first", "second", "third" };
	double whole = 0;

	array_for_each(part, parts)
		if (csv_find(functions, "function", *part) >= 0)
			whole += csv_number(functions, "function", *part, "total");
	return 100 * csv_number(functions, "function", function, "total") / whole;
}

static void check_spin(const char *options, const char *measure, int period_us, double samples)
{
	shell_ok("pitop record -o run.pitop %s -- rhythm spin %d %d", options, period_us,
		 SPIN_MS * 1000 / period_us);
	struct csv functions = report("run.pitop --measure %s", measure);

	assert_near(share_of(functions, "first"), 25, share_tolerance(25, samples));
	assert_near(share_of(functions, "second"), 25, share_tolerance(25, samples));
}

Test(rhythm, a_loop_at_the_sampling_rate_or_a_multiple_keeps_its_shares)
{
	require_right(RIGHT_OWN_PROGRAMS);
	check_spin("", "cpu", 1000, SPIN_MS);
	check_spin("", "cpu", 2000, SPIN_MS);
	check_spin("", "cpu", 250, SPIN_MS);
}

Test(rhythm, a_clock_as_a_counter_is_out_of_step_too)
{
	require_right(RIGHT_OWN_PROGRAMS);
	check_spin("--enable pec --set pec.perfcounter1=task-clock", "counter1", 1000, SPIN_MS);
	check_spin("--set gpp.event=cpu-clock --set gpp.event_period=500000", "cpu-clock", 500,
		   2 * SPIN_MS);
}

/* Each burst is shorter than a period, so in step either all of them are sampled or none. */
Test(rhythm, short_work_at_each_tick_has_its_load_in_the_whole_system)
{
	require_right(RIGHT_SYSTEM);
	struct job recorder = job_start("exec pitop record -a -o run.pitop");

	await_report(&recorder, "run.pitop");
	/* Under a name of its own, since other tests run the same program meanwhile. */
	shell_ok("ln -s \"$(command -v rhythm)\" tick%d && ./tick%d tick 2000 600", recorder.pid,
		 recorder.pid);
	kill(recorder.pid, SIGINT);
	cr_assert_eq(job_wait(&recorder).status, 0);
	struct range true_ms = truth_total_ms(truth_take(), "first");

	assert_within(csv_number(report("run.pitop --thread tick%d", recorder.pid), "function",
				 "first", "total"),
		      true_ms, count_tolerance(true_ms.least));
}

/* A period of 0 is the automatic one, which in such a burst stays under 200. */
static void check_faults(int period, int in_first, int in_second)
{
	double share = 100.0 * in_first / (in_first + in_second);

	shell_ok("pitop record -o run.pitop --disable gfc " WITH_PAGE_FAULTS
		 "--set pec.perfcounter1_period=%d -- rhythm fault %d %d %d",
		 period, in_first, in_second, FAULTS / (in_first + in_second));
	assert_near(share_of(report("run.pitop --measure counter1"), "first"), share,
		    share_tolerance(share, (double)FAULTS / (period ? MAX(period, 11) : 200)));
}

Test(rhythm, a_loop_of_events_as_long_as_a_set_period_keeps_its_shares)
{
	require_right(RIGHT_OWN_PROGRAMS);
	check_faults(2, 1, 1);
	check_faults(10, 5, 5);
	check_faults(100, 25, 75);
}

Test(rhythm, a_short_loop_of_events_keeps_its_shares_at_the_automatic_period)
{
	require_right(RIGHT_OWN_PROGRAMS);
	check_faults(0, 1, 1);
	check_faults(0, 3, 4);
}
