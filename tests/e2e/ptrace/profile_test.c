/* What the ptrace back end measures. Its samples are few, so shares go by their weights. */
#include <criterion/criterion.h>
#include <unistd.h>

#include "base/text.h"
#include "e2e/binaries/twins.h"
#include "e2e/ptrace/tracing.h"
#include "support/terminal.h"

TestSuite(ptrace, .init = require_tracing);

static void check_total(struct csv functions, const char *function, struct range true_ms)
{
	assert_within(total_ms(functions, function), true_ms, STRETCH_TOLERANCE_MS);
}

Test(ptrace, takes_over_where_perf_is_denied_and_gives_true_times)
{
	shell_ok(RECORD_DENIED "-- shares");
	struct truth truth = truth_take();
	struct csv functions = report("run.pitop"), threads = report("run.pitop --view threads");

	cr_assert_str_eq(summary_text("run.pitop", "backend"), "ptrace");
	cr_assert(strstr(summary_text("run.pitop", "perf_denied"), "perf_event_"));
	check_total(functions, "big_caller", truth_total_ms(truth, "big_leaf"));
	check_total(functions, "small_caller", truth_total_ms(truth, "small_leaf"));
	assert_took(functions, "library_work", truth);
	check_total(functions, "recurse", truth_total_ms(truth, "recurse*"));
	/* With what is unsampled, a thread has the kernel's own figure. */
	assert_within(csv_number(threads, "thread", "callers", "load_pct"),
		      truth_total_pct(truth, "*_leaf"), 1);
	assert_within(csv_sum(functions, "self"), truth_process_ms(truth), 10);
	cr_assert_geq(summary_number("run.pitop", "complete_pct"), 99);
	cr_assert_str_eq(summary_text("run.pitop", "sampler.mem"), "on");
	assert_refused(shell("pitop report run.pitop"), 0, "kernel's frames were not seen");
}

Test(ptrace, charges_no_wait_for_a_cpu_to_a_signals_handler)
{
	shell_ok(RECORD_DENIED "-- alarmed");
	struct csv functions = report("run.pitop");

	/* Each of its four threads works until its own CPU clock says 300 ms. */
	assert_near(total_ms(functions, "work"), 1200, 2 * STRETCH_TOLERANCE_MS);
	assert_near(total_ms(functions, "handler"), 0, STRETCH_TOLERANCE_MS);
}

static void check_family(void)
{
	static const char *const members[] = { "early-thread", "early-child", "late-thread",
					       "late-child", "exe" };
	struct csv threads = report("run.pitop --view threads");
	struct truth truth = truth_take();
	struct range all = truth_total_ms(truth, "*");

	array_for_each(member, members)
		assert_within(csv_number(threads, "thread", *member, "load_pct"),
			      range_pct(truth_total_ms(truth, *member), all), 2);
	cr_assert(text_ends_with(csv_text(threads, "thread", "exe", "command"), " again"));
	check_total(report("run.pitop --thread exe"), "work_after_exec",
		    truth_total_ms(truth, "exe"));
}

Test(ptrace, attaches_to_a_process_with_its_old_and_new_family)
{
	require_attaching();
	struct job family = job_start("exec family");

	job_await_output(&family, "ready");
	struct job recording = start_tracing(scratch_text("-p %d", family.pid));

	scratch_write("go", "");
	cr_assert_eq(job_wait(&family).status, 0);
	cr_assert_eq(job_wait(&recording).status, 0, "it ends when its target does");
	check_family();
}

Test(ptrace, follows_an_exec_from_a_second_thread)
{
	shell_ok(RECORD_DENIED "-- fitful exec");
	struct truth truth = truth_take();

	assert_took(report("run.pitop"), "before_exec", truth);
	assert_took(report("run.pitop"), "after_exec", truth);
	assert_within(csv_sum(report("run.pitop"), "self"), truth_total_ms(truth, "*_exec"), 20);
}

Test(ptrace, tells_apart_the_libraries_and_programs_of_one_address)
{
	shell_ok("cp '%s'/* . && touch go && " RECORD_DENIED
		 "-- ./loader load ./libalpha.so work 200 load ./libomega.so work 200",
		 built_path("tests/programs/twins"));
	struct truth truth = truth_take();

	assert_took(report("run.pitop --binary libalpha.so"), "alpha_work", truth);
	assert_took(report("run.pitop --binary libomega.so"), "omega_work", truth);
	/* Each churn gives a library 50 ms, in turns of one. */
	shell_ok(RECORD_DENIED "-- ./loader spawn ./omega churn churn churn churn");
	const char *folded = shell_ok("pitop export run.pitop --format folded -o -");

	cr_assert(strstr(folded, "calls_alpha;twin_entry;alpha_work") &&
			  !strstr(folded, "calls_alpha;twin_entry;omega_work") &&
			  !strstr(folded, "calls_omega;twin_entry;alpha_work") &&
			  !strstr(folded, "not found"),
		  "%s", folded);
}

Test(ptrace, unwinds_through_signal_frames)
{
	shell_ok(RECORD_DENIED "-- corners signal");
	check_total(report("run.pitop"), "raises_signal",
		    truth_total_ms(truth_take(), "in_handler"));
}

Test(ptrace, copies_a_deep_stack_whole_unless_the_user_has_set_a_size)
{
	shell_ok(RECORD_DENIED "-- fitful deep");
	struct truth truth = truth_take();
	struct csv functions = report("run.pitop");

	assert_took(functions, "deep_in_main", truth);
	assert_took(functions, "deep_in_thread", truth);
	cr_assert_eq(total_ms(functions, "[truncated]"), 0);
	shell_ok(RECORD_DENIED "--set gfc.stack_copy_kb=16 -- fitful deep");
	assert_within(total_ms(report("run.pitop"), "[truncated]"),
		      truth_total_ms(truth_take(), "deep_*"), 2 * STRETCH_TOLERANCE_MS);
}

Test(ptrace, reads_the_native_task_at_each_sample)
{
	shell_ok(RECORD_DENIED "--enable nos $(coroutines settings) -- coroutines 12");
	struct csv tasks = report("run.pitop --view tasks");

	cr_assert_eq(tasks.row_count, 3, "%s", tasks.text);
	assert_near(csv_number(tasks, "task", "7", "load_pct"), 50,
		    interleaved_tolerance(50, 1200));
	assert_near(csv_number(tasks, "task", "4000000000", "load_pct"), 25,
		    interleaved_tolerance(25, 1200));
}

Test(ptrace, states_the_time_of_threads_too_short_to_sample)
{
	shell_ok(RECORD_DENIED "-- brief");
	struct range process = truth_process_ms(truth_take());

	assert_within(csv_sum(report("run.pitop"), "self"), process, process.least / 50);
	assert_refused(shell("pitop report run.pitop"), 0, "CPU time is in no sample");
}

Test(ptrace, says_what_needs_perf)
{
	struct outcome system = shell(RECORD_DENIED "-a");

	assert_refused(system, 1, "cannot watch the whole system");
	assert_refused(system, 1, "pitop -- COMMAND");
	assert_refused(system, 1, "To allow it");
	shell_ok(RECORD_DENIED "--enable swi,pec --set pec.perfcounter1=page-faults -- true");
	cr_assert(text_starts_with(summary_text("run.pitop", "sampler.swi"), "unavailable: "));
	cr_assert(strstr(summary_text("run.pitop", "sampler.pec"), "perf_event_"));
	cr_assert(strstr(shell_ok("without_perf pitop doctor --format csv"), "is used because"));
}

Test(ptrace, says_that_a_setuid_program_lost_its_privilege)
{
	const char *user = as_ordinary_user();

	if (!*user)
		cr_skip_test("it takes root to make another user's setuid program");
	shell_ok(
		"chmod 777 . && cp \"$(command -v pitop)\" \"$(command -v id)\" . && chmod u+s id");
	if (strcmp(shell_ok("%s ./id -u", user), "0\n") != 0)
		cr_skip_test("setuid programs gain nothing here");
	struct outcome outcome =
		shell("XDG_CONFIG_HOME=$PWD %s ./pitop record --backend ptrace -o run.pitop -- "
		      "./id -u",
		      user);

	cr_assert_str_eq(outcome.out, "65534\n");
	assert_refused(outcome, 0, "id ran without its set-user-ID");
}

Test(ptrace, the_process_list_runs_a_command)
{
	terminal_start(120, 30, "without_perf pitop");
	terminal_await("Run a command");
	terminal_keys("r");
	terminal_type("no-such-program");
	terminal_keys("Enter");
	terminal_await("no such command in PATH");
	terminal_keys("C-u");
	terminal_type("steady");
	terminal_keys("Enter");
	terminal_await("steady .*Profiling.*ptrace \\(perf denied\\)");
	terminal_await("ready");
	terminal_keys("q q");
	terminal_await("exit status 0");
}

Test(ptrace, a_command_has_its_users_limit_on_descriptors_after_a_failed_start)
{
	scratch_write("limit", "echo limit is $(ulimit -Sn).; exec sleep 60\n");
	terminal_start(120, 30, "ulimit -Sn 345; without_perf pitop");
	terminal_await("Run a command");
	terminal_keys("r");
	terminal_type("no-such-program");
	terminal_keys("Enter");
	terminal_await("no such command in PATH");
	terminal_keys("C-u");
	terminal_type("sh limit");
	terminal_keys("Enter");
	terminal_await("limit is 345\\.");
	terminal_keys("q q");
	terminal_await("exit status 0");
}

/* The setting is a stand-in in a mount namespace of the test's own. tests/vm/ has the real Yama. */
Test(ptrace, the_process_list_says_where_yama_forbids_attaching)
{
	const char *script = scratch_write(
		"under-yama",
		"mount -t tmpfs none /proc/sys/kernel && mkdir /proc/sys/kernel/yama &&\n"
		"echo 1 >/proc/sys/kernel/yama/ptrace_scope &&\n"
		"exec setpriv --bounding-set -sys_ptrace \"$@\"\n");

	if (shell("unshare -Urm sh %s true", script).status)
		cr_skip_test("this user may not make namespaces here");
	terminal_start(100, 24, "unshare -Urm sh %s without_perf pitop", script);
	terminal_await("Yama forbids attaching.*ptrace_scope is 1");
	terminal_await("sudo pitop -p [0-9]+");
	terminal_await("press r for Run a command");
	cr_assert(strstr(shell_ok("unshare -Urm sh %s without_perf pitop doctor", script),
			 "Yama forbids attaching"));
}
