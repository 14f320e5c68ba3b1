/* A module that is loaded and cannot be used. */
#include <criterion/criterion.h>

#include "support/report.h"
#include "vm/support/guest.h"

static void check_fallback(const char *pitop, const char *why, const char *fix)
{
	struct csv findings = csv_parse(shell_ok("%s doctor --format csv", pitop));
	struct outcome refusal = shell("%s record --backend module -o no.pitop -- true", pitop);

	cr_assert_str_eq(csv_text(findings, "subject", "module", "state"), "unavailable");
	cr_assert(strstr(csv_text(findings, "subject", "module", "detail"), why), "%s",
		  findings.text);
	cr_assert(strstr(csv_text(findings, "subject", "module", "fix"), fix), "%s", findings.text);
	assert_refused(refusal, 1, why);
	assert_refused(refusal, 1, fix);
	shell_ok("%s record -o run.pitop -- ./coroutines 1", pitop);
	cr_assert_str_eq(summary_text("run.pitop", "backend"), "perf");
	cr_assert_gt(csv_number(report("run.pitop"), "function", "run_task", "samples"), 0);
}

Test(fallback, is_not_needed_by_root)
{
	struct csv findings = csv_parse(shell_ok("pitop doctor --format csv"));

	cr_assert_str_eq(csv_text(findings, "subject", "module", "state"), "ok");
}

Test(fallback, from_a_module_of_another_abi_version, .init = guest_copy_programs)
{
	check_fallback(built_path("tests/pitop-next-abi"), "the kernel module has ABI version",
		       "sudo rmmod pitop && sudo modprobe pitop");
}

/* Debian's kernels start with a setting that allows an ordinary user nothing. */
Test(fallback, for_an_ordinary_user, .init = guest_copy_programs, .fini = guest_restore_settings)
{
	guest_change_setting("kernel/perf_event_paranoid", "2");
	check_fallback(AS_ORDINARY_USER "./pitop", "/dev/pitop is for root", "sudo pitop");
}
