/* The module's own samples see all that BPF's do. BPF is refused throughout, so it cannot help. */
#include <criterion/criterion.h>
#include <signal.h>

#include "support/report.h"
#include "support/truth.h"
#include "vm/support/guest.h"

#define RECORD "without_bpf pitop record --backend module -o run.pitop "

/* An emulated processor takes a millisecond to copy 256 kB. */
#define SELDOM "--set gpp.sampling_period_ms=20 "

static void check_short_threads(void)
{
	struct range task = truth_cpu_ms(truth_take(), "task");

	/* A thread's own clock also holds its start, which is before the 0.4 ms of its function. */
	task.least = 1000 * 0.4;
	assert_within(csv_number(report("run.pitop"), "function", "task", "total"), task,
		      count_tolerance(task.most));
}

static void assert_always_under(const char *function, const char *outer, const char *options)
{
	double all = csv_number(report("run.pitop %s", options), "function", function, "total");

	cr_assert_gt(all, 0);
	assert_near(csv_number(report("run.pitop %s --under %s", options, outer), "function",
			       function, "total"),
		    all, 0);
}

Test(capture, threads_that_are_shorter_than_a_period_are_sampled)
{
	shell_ok(RECORD "-- elusive threads");
	check_short_threads();
}

Test(capture, so_they_are_in_a_running_process_and_while_task_ids_are_read)
{
	guest_run_once();
	struct job program = job_start("exec elusive threads wait");

	job_await_output(&program, "ready");
	struct job recording = job_start("exec " RECORD "--enable nos $(coroutines settings) "
					 "-p %d",
					 program.pid);

	await_report(&recording, "run.pitop --view summary");
	kill(program.pid, SIGUSR1);
	job_await_output(&program, "done");
	kill(recording.pid, SIGINT);
	job_wait(&recording);
	check_short_threads();
}

Test(capture, an_untouched_frame_of_256_kb_has_its_caller)
{
	shell_ok(RECORD SELDOM "-- towering");
	assert_always_under("under_large_frame", "main", "");
}

Test(capture, stacks_of_almost_1_mb_are_whole_and_none_is_lost)
{
	shell_ok(RECORD SELDOM "-- tall 1000 2 400");
	assert_within(csv_number(report("run.pitop"), "function", "spin_at_bottom", "total"),
		      truth_cpu_ms(truth_take(), "spin_at_bottom"), 20 * spin_tolerance(40));
	assert_near(summary_number("run.pitop", "lost"), 0, 0);
	assert_always_under("spin_at_bottom", "top", "");
}

Test(capture, waits_have_their_deep_stacks)
{
	shell_ok(RECORD SELDOM "--enable wait -- tall 600 1 400 wait");
	assert_within(csv_number(report("run.pitop --measure wait"), "function", "sleep_at_bottom",
				 "total"),
		      truth_cpu_ms(truth_take(), "sleep_at_bottom"), ADDS_UP_MS);
	assert_always_under("sleep_at_bottom", "main", "--measure wait");
}
