/* The kernel's own time and names, on the known load of kmod/test/softirq_load.c. */
#include <criterion/criterion.h>
#include <signal.h>

#include "support/report.h"
#include "support/truth.h"
#include "vm/support/guest.h"

#define PARAMETERS "/sys/module/softirq_load/parameters/"
#define TIMERS "__hrtimer_run_queues"
#define QUICKLY "--set general.debug_info=false "

static void start_load(const char *parameters)
{
	shell_ok("insmod %s %s",
		 built_path(scratch_text("kmod/%s/test/softirq_load.ko", getenv("PITOP_GUEST"))),
		 parameters);
}

static void end_load(void)
{
	shell("rmmod softirq_load");
	guest_restore_settings();
}

TestSuite(kernel, .timeout = 600, .fini = end_load);

/* From the second second, when pitop has settled and the CPU has nothing else to do. */
#define SETTLED "run.pitop --from 1 --to 2"

static double measured_by_load_ms(const char *parameter)
{
	return strtod(shell_ok("cat " PARAMETERS "%s", parameter), NULL) / 1e6;
}

/* A hundred turns of five or six samples each are within 5 %, unless they fall in step. */
static void check_softirq_load(const char *options)
{
	start_load("paused=1");
	struct job recorder = job_start("exec pitop record " QUICKLY "-a %s -o run.pitop", options);

	await_report(&recorder, "run.pitop");
	shell_ok("echo 0 >" PARAMETERS "paused; sleep 2; echo 1 >" PARAMETERS "paused");
	kill(recorder.pid, SIGINT);
	cr_assert_eq(job_wait(&recorder).status, 0);
	struct csv functions = report("run.pitop");
	struct csv on_idle = report("run.pitop --thread '[interrupts]'");
	double worked_ms = measured_by_load_ms("worked_ns");
	double idle_ms = measured_by_load_ms("worked_idle_ns");

	cr_assert_gt(idle_ms, 250);
	assert_near(csv_number(functions, "function", "work_in_softirq", "total"), worked_ms,
		    worked_ms * 0.05);
	/* What breaks into a thread is that thread's. */
	assert_near(csv_number(on_idle, "function", "work_in_softirq", "total"), idle_ms,
		    idle_ms * 0.05);
	cr_assert_str_eq(csv_text(functions, "function", "work_in_softirq", "binary"),
			 "[softirq_load]");
	/* The load leaves three quarters of the CPU idle. */
	cr_assert_lt(csv_sum(on_idle, "self"), 1.5 * idle_ms, "idle time is load: %s",
		     on_idle.text);
}

static void check_callers(void)
{
	struct csv callers = report("run.pitop --view callers --function work_in_softirq");

	assert_near(csv_number(callers, "function", TIMERS, "total_pct"), 100, 0);
	cr_assert_str_eq(csv_text(callers, "function", TIMERS, "binary"), "[kernel]");
}

Test(kernel, softirqs_on_an_idle_cpu_are_load_through_the_module)
{
	check_softirq_load("--backend module");
	check_callers();
}

/* Both back ends add a clock for idle CPUs to that of BPF, and each guest tests one of them. */
Test(kernel, softirqs_on_an_idle_cpu_are_load_beside_bpf)
{
	bool is_older = !strcmp(getenv("PITOP_GUEST") ?: "", "6.1");

	check_softirq_load(is_older ? "--backend perf" : "--backend module");
	check_callers();
}

Test(kernel, softirqs_on_an_idle_cpu_are_load_without_stacks_too)
{
	guest_run_once();
	check_softirq_load("--backend perf --disable gfc");
	cr_assert_str_eq(csv_cell(report("run.pitop --view callers --function work_in_softirq"), 0,
				  "function"),
			 "[truncated]");
}

/* The kernel then allows eight samples between two ticks, and an idle CPU stops its ticks. */
Test(kernel, idle_time_is_neither_sampled_nor_taken_for_a_gap)
{
	static const char *const backends[] = { "module", "perf" };

	guest_change_setting("kernel/perf_event_max_sample_rate", "2000");
	array_for_each(backend, backends) {
		shell_ok("pitop record " QUICKLY "-a -d 2 --backend %s -o run.pitop", *backend);
		struct csv threads = report(SETTLED " --view threads");

		cr_assert_lt(csv_sum(threads, "cpu_pct"), 25, "%s", threads.text);
		cr_assert_eq(csv_find(threads, "thread", "[idle]"), -1);
		cr_assert_eq(summary_number("run.pitop", "throttled"), 0, "with %s", *backend);
	}
}

/* Without these rights pitop cannot ask the kernel for a name, and reads its list. */
Test(kernel, names_of_modules_come_from_the_list_too)
{
	guest_run_once();
	guest_change_setting("kernel/perf_event_paranoid", "0");
	start_load("");
	shell_ok("setpriv --bounding-set -bpf,-sys_admin pitop record " QUICKLY
		 "-a -d 1 -o run.pitop");
	cr_assert_str_eq(summary_text("run.pitop", "backend"), "perf");
	cr_assert_str_eq(csv_text(report("run.pitop"), "function", "work_in_softirq", "binary"),
			 "[softirq_load]");
	check_callers();
}

Test(kernel, names_that_are_hidden_are_not_made_up_and_the_program_keeps_its_own)
{
	guest_run_once();
	guest_change_setting("kernel/kptr_restrict", "2");
	shell_ok("pitop record -o run.pitop -- corners kernel");
	struct csv in_kernel = report("run.pitop --binary '[kernel]'");

	cr_assert_gt(csv_sum(in_kernel, "load_pct"), 30);
	for (size_t row = 0; row < in_kernel.row_count; row++)
		if (!strcmp(csv_cell(in_kernel, row, "binary"), "[kernel]"))
			cr_assert(strstr(csv_cell(in_kernel, row, "function"), " not found"));
	assert_within(csv_number(report("run.pitop"), "function", "enters_kernel", "total"),
		      truth_total_ms(truth_take(), "enters_kernel"), 12);
	assert_refused(shell("pitop report run.pitop"), 0, "kernel.kptr_restrict");
	assert_refused(shell("pitop doctor >&2"), 0, "kernel.kptr_restrict=1");
}
