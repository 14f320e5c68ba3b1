/* An ordinary user on Debian's kernel as it boots, where perf_event_open is denied. */
#include <criterion/criterion.h>

#include "support/report.h"
#include "vm/support/guest.h"

#define POINTS 3.0
#define SETTINGS "cat /proc/sys/kernel/perf_event_paranoid /proc/sys/kernel/yama/ptrace_scope"

TestSuite(ordinary_user, .timeout = 600, .init = guest_copy_programs,
	  .fini = guest_restore_settings);

Test(ordinary_user, gets_true_shares_with_no_setting_changed)
{
	cr_assert_str_eq(shell_ok(SETTINGS), "3\n0\n");
	shell_ok(AS_ORDINARY_USER "./pitop record -o run.pitop -- ./shares");
	struct csv functions = report("run.pitop");
	struct csv callers = report("run.pitop --view callers --function leaf");

	cr_assert_str_eq(summary_text("run.pitop", "backend"), "ptrace");
	assert_near(csv_number(functions, "function", "leaf", "load_pct"), 40, POINTS);
	assert_near(csv_number(functions, "function", "library_work", "load_pct"), 25, POINTS);
	assert_near(csv_number(functions, "function", "main", "total_pct"), 20, POINTS);
	assert_near(csv_number(callers, "function", "big_caller", "total_pct"), 75, POINTS);
	cr_assert_str_eq(shell_ok(SETTINGS), "3\n0\n");
}

Test(ordinary_user, is_told_the_ways_that_work_where_yama_forbids_attaching)
{
	guest_run_once();
	struct job target = job_start("exec " AS_ORDINARY_USER "./steady");
	const char *attach = scratch_text("./pitop record -p %d -d 0.3 -o run.pitop", target.pid);

	job_await_output(&target, "ready");
	guest_change_setting("kernel/yama/ptrace_scope", "1");
	struct outcome refusal = shell(AS_ORDINARY_USER "%s", attach);

	assert_refused(refusal, 1, "kernel.yama.ptrace_scope is 1");
	assert_refused(refusal, 1, "pitop -- COMMAND");
	assert_refused(refusal, 1, "sudo sysctl kernel.yama.ptrace_scope=0");

	shell_ok(AS_ORDINARY_USER "./pitop record -d 0.3 -o run.pitop -- ./steady");
	cr_assert_geq(csv_find(report("run.pitop"), "function", "shared_leaf"), 0);
	guest_change_setting("kernel/yama/ptrace_scope", "0");
	shell_ok("rm run.pitop && " AS_ORDINARY_USER "%s", attach);
	cr_assert_geq(csv_find(report("run.pitop"), "function", "shared_leaf"), 0);
}
