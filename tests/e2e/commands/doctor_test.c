#include <criterion/criterion.h>

#include "support/report.h"

static const char *about(struct csv findings, const char *subject, const char *column)
{
	return csv_text(findings, "subject", subject, column);
}

static void assert_right(struct csv findings, const char *subject, enum right right)
{
	cr_assert_str_eq(about(findings, subject, "state"), has_right(right) ? "ok" : "unavailable",
			 "%s", findings.text);
}

Test(doctor, agrees_with_the_kernel_and_changes_nothing)
{
	struct csv findings = csv_parse(shell_ok("pitop doctor --format csv"));

	assert_right(findings, "perf", RIGHT_OWN_PROGRAMS);
	if (has_right(RIGHT_OWN_PROGRAMS)) {
		assert_right(findings, "gpp", RIGHT_OWN_PROGRAMS);
		assert_right(findings, "own programs", RIGHT_OWN_PROGRAMS);
	}
	assert_right(findings, "kernel time", RIGHT_KERNEL);
	assert_right(findings, "whole system", RIGHT_SYSTEM);
	cr_assert_str_eq(shell_ok("ls -A"), ".jobs\n");
}

Test(doctor, names_the_fix_where_sampling_is_denied)
{
	struct csv findings = csv_parse(shell_ok("without_perf pitop doctor --format csv"));
	const char *fix = about(findings, "perf", "fix");

	cr_assert_str_eq(about(findings, "perf", "state"), "unavailable");
	cr_assert(strstr(fix, "--cap-add PERFMON") || strstr(fix, "perf_event_paranoid=2"));
	cr_assert(strstr(about(findings, "system calls", "detail"), "seccomp"));
	cr_assert_str_neq(about(findings, "swi", "state"), "ok");
	cr_assert_str_eq(about(findings, "gpp", "state"), about(findings, "ptrace", "state"));
	cr_assert(strstr(shell_ok("without_perf pitop doctor"), fix));
}

Test(doctor, gives_a_command_for_a_sampler_that_needs_a_setting)
{
	cr_assert(strstr(shell_ok("pitop doctor"), "pitop config set nos.addr_space_start"));
}

Test(doctor, goes_on_after_a_wrong_settings_file)
{
	scratch_write("wrong.ini", "[mem]\nenabeld=1\nsampling_period_ms=5\n");
	const char *said = shell_ok("pitop doctor --settings wrong.ini");

	cr_assert(strstr(said, "wrong.ini:3") && strstr(said, "250 to 999999"), "%s", said);
	cr_assert(strstr(said, "did you mean mem.enabled"), "%s", said);
	cr_assert(strstr(said, "CPU load sampler"), "%s", said);
}
