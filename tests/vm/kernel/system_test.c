/* pitop on the whole system, with each back end: CPUs that come online, and the idle task. */
#include <criterion/criterion.h>
#include <signal.h>
#include <unistd.h>

#include "support/report.h"
#include "vm/kernel/workload.h"
#include "vm/support/guest.h"

/* Nothing else in the guest makes this call. */
#define GETSID "syscalls:sys_enter_getsid"

static void restore_guest(void)
{
	guest_restore_settings();
	guest_set_second_cpu(true);
}

TestSuite(system, .timeout = 600, .fini = restore_guest);

static struct job start_recording(const char *backend, const char *options)
{
	struct job job = job_start("exec pitop record -a --backend %s --set "
				   "gpp.sampling_period_ms=20 --disable mem,pri,pwr,bup --set "
				   "general.debug_info=false "
				   "%s -o run.pitop",
				   backend, options);

	await_report(&job, "run.pitop --view summary");
	return job;
}

static void finish(struct job *recording)
{
	kill(recording->pid, SIGINT);
	cr_assert_eq(job_wait(recording).status, 0);
}

static void await_words(const char *view, const char *words)
{
	for (uint64_t since = 0;;) {
		struct outcome outcome = shell("pitop report run.pitop --view %s 2>&1", view);

		if (strstr(outcome.out, words))
			return;
		cr_assert(keep_waiting(&since), "%s", outcome.out);
	}
}

static void check_return_of_cpu(const char *backend, bool offline_at_start)
{
	guest_set_second_cpu(!offline_at_start);
	struct job recording =
		start_recording(backend, "--enable l2i --set l2i.l2perfcounter1=" GETSID
					 " --set l2i.l2perfcounter2= "
					 "--set l2i.l2perfcounter3= --set l2i.l2perfcounter4=");

	guest_set_second_cpu(false);
	guest_set_second_cpu(true);
	await_words("threads", "records of mappings, forks and execs were lost");
	if (!strcmp(backend, "perf"))
		await_words("counters", "a CPU that came online was not counted at once");
	run_on_cpu(1);
	for (int i = 0; i < CALLS; i++)
		getsid(0);
	shell_ok("corners signal");
	finish(&recording);
	struct csv functions = report("run.pitop --thread corners");
	double calls =
		csv_number(report("run.pitop --view counters"), "counter", "l2perfcounter1", "sum");

	cr_assert_gt(csv_number(functions, "function", "in_handler", "samples"), 0);
	assert_near(calls, CALLS, 0);
	if (!strcmp(backend, "perf"))
		cr_assert(strstr(summary_text("run.pitop", "unwatched"), "gpp"));
}

Test(system, the_module_takes_in_a_cpu_that_was_offline_at_the_start)
{
	check_return_of_cpu("module", true);
}

Test(system, perf_notices_a_cpu_that_was_away_for_a_moment)
{
	check_return_of_cpu("perf", false);
}

Test(system, an_ordinary_users_command_starts_without_a_cpu_and_is_followed_onto_it)
{
	guest_run_once();
	guest_copy_programs();
	guest_change_setting("kernel/perf_event_paranoid", "2");
	guest_set_second_cpu(false);
	struct job recording = job_start(
		"exec " AS_ORDINARY_USER
		"./pitop record --set gpp.sampling_period_ms=20 -o run.pitop -- sh -c 'echo ready; "
		"until [ -e go ]; do sleep 0.1; done; exec taskset -c 1 ./corners signal'");

	job_await_output(&recording, "ready");
	guest_set_second_cpu(true);
	scratch_write("go", "");
	cr_assert_eq(job_wait(&recording).status, 0);
	cr_assert_str_eq(summary_text("run.pitop", "backend"), "perf");
	cr_assert_gt(csv_number(report("run.pitop"), "function", "in_handler", "samples"), 0);
}

Test(system, waits_are_followed_on_a_cpu_that_was_away)
{
	guest_run_once();
	struct job recording = start_recording("perf", "--enable wait --disable gfc");

	guest_set_second_cpu(false);
	guest_set_second_cpu(true);
	await_words("threads", "records of mappings, forks and execs were lost");
	run_on_cpu(1);
	shell_ok("sleep 1");
	finish(&recording);
	cr_assert_gt(csv_number(report("run.pitop --measure wait --view threads"), "thread",
				"sleep", "wait_ms"),
		     900);
}

/* Each sleep ends with a switch away from the idle task. */
static void check_idle_tracepoint(const char *backend)
{
	struct job recording = start_recording(backend, "--set gpp.event=sched:sched_switch");

	shell_ok("sleep 0.1; sleep 0.1");
	finish(&recording);
	cr_assert_gt(csv_number(report("run.pitop --view threads"), "thread", "[idle]", "samples"),
		     0);
	assert_near(csv_number(report("run.pitop --thread '[idle]' --view callers --function "
				      "schedule_idle"),
			       "function", "do_idle", "total_pct"),
		    100, 0);
}

Test(system, the_module_samples_tracepoints_in_the_idle_task)
{
	check_idle_tracepoint("module");
}

Test(system, perf_samples_tracepoints_in_the_idle_task)
{
	guest_run_once();
	check_idle_tracepoint("perf");
}
