/* What the ptrace back end measures. Its samples are few, so shares go by their weights. */
#include <criterion/criterion.h>
#include <unistd.h>

#include "base/text.h"
#include "e2e/binaries/twins.h"
#include "e2e/ptrace/tracing.h"
#include "support/terminal.h"

TestSuite(ptrace, .init = require_tracing);

static double total_of(struct csv functions, const char *function)
{
	return csv_number(functions, "function", function, "total");
}

/* The end of a thread is in no sample, and a function's edges are known to a few periods. */
#define assert_took(functions, function, milliseconds) \
	assert_near(total_of(functions, function), milliseconds, 80)

Test(ptrace, takes_over_where_perf_is_denied_and_gives_true_times)
{
	shell_ok(RECORD_DENIED "-- shares");
	struct csv functions = report("run.pitop"), threads = report("run.pitop --view threads");

	cr_assert_str_eq(summary_text("run.pitop", "backend"), "ptrace");
	cr_assert(strstr(summary_text("run.pitop", "perf_denied"), "perf_event_"));
	assert_took(functions, "big_caller", 900);
	assert_took(functions, "small_caller", 300);
	assert_took(functions, "library_work", 750);
	assert_took(functions, "recurse", 600);
	assert_near(csv_number(threads, "thread", "callers", "load_pct"), 40, 3);
	assert_near(csv_sum(threads, "cpu_pct") * 10 * summary_number("run.pitop", "duration_s") +
			    summary_number("run.pitop", "unsampled_ms"),
		    3000, 60);
	cr_assert_geq(summary_number("run.pitop", "complete_pct"), 99);
	cr_assert_str_eq(summary_text("run.pitop", "sampler.mem"), "on");
	assert_refused(shell("pitop report run.pitop"), 0, "kernel's frames were not seen");
}

Test(ptrace, charges_no_wait_for_a_cpu_to_a_signals_handler)
{
	shell_ok(RECORD_DENIED "-- alarmed");
	cr_assert_geq(csv_number(report("run.pitop"), "function", "work", "load_pct"), 90);
}

static void check_family(void)
{
	static const char *const members[] = { "early-thread", "early-child", "late-thread",
					       "late-child", "exe" };
	struct csv threads = report("run.pitop --view threads");

	array_for_each(member, members)
		assert_near(csv_number(threads, "thread", *member, "load_pct"), 20, 5);
	cr_assert(text_ends_with(csv_text(threads, "thread", "exe", "command"), " again"));
	assert_took(report("run.pitop --thread exe"), "work_after_exec", 300);
}

Test(ptrace, attaches_to_a_process_with_its_old_and_new_family)
{
	if (strtol(shell("cat /proc/sys/kernel/yama/ptrace_scope").out, NULL, 10) && geteuid())
		cr_skip_test("Yama forbids attaching");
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
	assert_took(report("run.pitop"), "before_exec", 200);
	assert_took(report("run.pitop"), "after_exec", 200);
}

Test(ptrace, charges_bursts_to_their_code_and_not_to_the_sleep_before)
{
	shell_ok(RECORD_DENIED "-- fitful bursts");
	struct csv functions = report("run.pitop");

	assert_near(csv_number(functions, "function", "just_woken", "total_pct"), 25, 20);
	cr_assert_gt(total_of(functions, "just_woken") + total_of(functions, "later"), 800);
}

Test(ptrace, tells_apart_the_libraries_and_programs_of_one_address)
{
	shell_ok("cp '%s'/* . && touch go && " RECORD_DENIED
		 "-- ./loader load ./libalpha.so work 200 load ./libomega.so work 100 "
		 "spawn ./omega churn",
		 built_path("tests/programs/twins"));
	const char *folded = shell_ok("pitop export run.pitop --format folded -o -");

	cr_assert_gt(total_of(report("run.pitop --binary libalpha.so"), "alpha_work"), 120);
	cr_assert_gt(total_of(report("run.pitop --binary libomega.so"), "omega_work"), 40);
	cr_assert(strstr(folded, "calls_alpha;twin_entry;alpha_work") &&
			  !strstr(folded, "calls_alpha;twin_entry;omega_work") &&
			  !strstr(folded, "calls_omega;twin_entry;alpha_work") &&
			  !strstr(folded, "not found"),
		  "%s", folded);
}

Test(ptrace, unwinds_through_signal_frames_and_untouched_pages)
{
	shell_ok(RECORD_DENIED "-- sh -c 'corners signal; corners big'");
	assert_took(report("run.pitop"), "raises_signal", 400);
	assert_took(report("run.pitop"), "big_frame", 400);
}

Test(ptrace, reads_the_native_task_at_each_sample)
{
	shell_ok(RECORD_DENIED "--enable nos $(coroutines settings) -- coroutines 4");
	struct csv tasks = report("run.pitop --view tasks");

	cr_assert_eq(tasks.row_count, 3, "%s", tasks.text);
	assert_near(csv_number(tasks, "task", "7", "load_pct"), 50, 15);
	assert_near(csv_number(tasks, "task", "4000000000", "load_pct"), 25, 15);
}

Test(ptrace, states_the_time_of_threads_too_short_to_sample)
{
	shell_ok(RECORD_DENIED "-- brief");
	cr_assert_gt(summary_number("run.pitop", "unsampled_ms"), 100);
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

/* It waits in epoll_wait for a child's end, whose ignored signal must not interrupt that. */
static const char old_program[] =
	"static int call(int number, int a, int b, int c, int d) {\n"
	"  __asm__ volatile(\"int $128\" : \"+a\"(number) : \"b\"(a), \"c\"(b), \"d\"(c), "
	"\"S\"(d)\n"
	"    : \"memory\");\n"
	"  return number; }\n"
	"__attribute__((noinline)) void old_work(void) {\n"
	"  for (int time[2] = { 0 }; time[1] < 200000000; call(265, 3, (int)time, 0, 0))\n"
	"    for (volatile int i = 0; i < 1000000; i++) continue; }\n"
	"void _start(void) {\n"
	"  int event[3];\n"
	"  old_work();\n"
	"  if (!call(2, 0, 0, 0, 0)) call(1, call(168, 0, 0, 20, 0), 0, 0, 0);\n"
	"  call(1, call(256, call(329, 0, 0, 0, 0), (int)event, 1, 100), 0, 0, 0); }\n";

Test(ptrace, names_a_32_bit_program_and_spares_it_eintr)
{
	scratch_write("old.c", old_program);
	if (shell("cc -m32 -O1 -fno-pie -fno-stack-protector -nostdlib -static old.c -o old && "
		  "./old")
		    .status)
		cr_skip_test("this machine cannot build and run a 32-bit program");
	shell_ok(RECORD_DENIED "-- ./old");
	assert_took(report("run.pitop"), "old_work", 200);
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
