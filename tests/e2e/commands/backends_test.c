/* The choice of back end where the kernel module is absent. tests/vm/ has the other cases. */
#include <criterion/criterion.h>
#include <unistd.h>

#include "support/report.h"

static void require_no_module(void)
{
	if (!access("/sys/module/pitop", F_OK))
		cr_skip_test("the kernel module is loaded here");
}

Test(backends, auto_falls_back_to_perf_in_silence, .init = require_no_module)
{
	require_right(RIGHT_OWN_PROGRAMS);
	struct outcome outcome = shell("pitop record -o run.pitop -- true");

	cr_assert(!outcome.status && !strstr(outcome.err, "module"), "%s", outcome.err);
	cr_assert_str_eq(summary_text("run.pitop", "backend"), "perf");
}

Test(backends, asking_for_the_module_fails_with_the_fix_and_runs_nothing, .init = require_no_module)
{
	struct outcome outcome = shell("pitop record --backend module -o run.pitop -- touch ran");

	assert_refused(outcome, 1, "the kernel module is not loaded");
	assert_refused(outcome, 1, "sudo modprobe pitop");
	cr_assert_str_eq(shell_ok("ls"), "");
}

Test(backends, doctor_says_why_the_module_is_not_used, .init = require_no_module)
{
	struct csv findings = csv_parse(shell_ok("pitop doctor --format csv"));

	cr_assert_str_eq(csv_text(findings, "subject", "module", "state"), "unavailable");
	cr_assert(strstr(csv_text(findings, "subject", "module", "detail"), "not loaded"));
	cr_assert(strstr(csv_text(findings, "subject", "module", "fix"), "sudo modprobe pitop"));
}
