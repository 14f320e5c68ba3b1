/* What pitop tells of a command that it launched: its blind spots, and not its secrets. */
#include <criterion/criterion.h>

#include "e2e/launching/launched.h"
#include "support/terminal.h"

#define SECRETS "--password=hunter2 --token hunter2 https://me:hunter2@example.org/"

/* The warning that has these words, as the file has it. */
static const char *warning_in(const char *file, const char *words)
{
	return shell_ok("grep '^pitop: warning: ' %s | grep -F '%s'", file, words);
}

/* Every stack of `towering` is cut but for those of its start-up. */
static void assert_nearly_all_truncated(const char *file)
{
	const char *warning = warning_in(file, "[truncated]");

	cr_assert_gt(strtod(warning + strlen("pitop: warning: "), NULL), 90, "%s", warning);
}

Test(told, record_warns_of_truncated_stacks_as_report_does)
{
	require_right(RIGHT_OWN_PROGRAMS);
	shell_ok(
		"without_bpf pitop record --backend perf -o - -- towering 2>recorded >run.pitop && "
		"pitop report run.pitop --view calls 2>reported");
	assert_nearly_all_truncated("recorded");
	cr_assert_str_eq(warning_in("recorded", "[truncated]"),
			 warning_in("reported", "[truncated]"));
}

/* Two thirds of the CPU time of `brief` is in threads that end within one period. */
Test(told, and_of_unsampled_time)
{
	require_right(RIGHT_OWN_PROGRAMS);
	shell_ok("without_bpf pitop record -o run.pitop -- brief 2>recorded && "
		 "pitop report run.pitop 2>reported");
	cr_assert_str_eq(warning_in("recorded", "in no sample"),
			 warning_in("reported", "in no sample"));
}

Test(told, also_over_all_the_files_of_a_series)
{
	require_right(RIGHT_OWN_PROGRAMS);
	shell_ok("without_bpf pitop record --backend perf --rotate 0.2 -o night -- sh -c "
		 "'towering; exec sleep "
		 "0.6' "
		 "2>recorded");
	assert_nearly_all_truncated("recorded");
}

Test(told, and_not_where_the_stacks_are_whole)
{
	require_right(RIGHT_OWN_PROGRAMS);
	struct outcome outcome = shell("pitop record -d 1 -o run.pitop -- steady");

	assert_refused(outcome, 0, "wrote");
	cr_assert_null(strstr(outcome.err, "[truncated]"), "%s", outcome.err);
}

Test(told, the_command_gets_its_secrets_and_the_screen_and_the_recording_do_not)
{
	require_right(RIGHT_OWN_PROGRAMS);
	scratch_write("job", "#!/bin/sh\necho \"$@\" >arguments\n");
	terminal_start(200, 24, "chmod +x job; pitop -- ./job " SECRETS);
	terminal_await("Ended");
	terminal_await("job --password=\\*\\*\\*");
	cr_assert_null(strstr(terminal_screen(), "hunter2"));
	terminal_keys("q");
	terminal_await("exit status 0");
	cr_assert_null(strstr(terminal_screen(), "hunter2"));
	cr_assert_str_eq(shell_ok("cat arguments"), SECRETS "\n");
	const char *target = recorded_fact(".state/pitop/last.pitop", "target");

	cr_assert(strstr(target, "example.org") && !strstr(target, "hunter2"), "%s", target);
}

Test(told, advice_that_repeats_the_command_line_has_no_secrets)
{
	struct outcome outcome = shell("pitop deploy-everything " SECRETS);

	assert_refused(outcome, 2, "pitop -- deploy-everything --password=***");
	cr_assert_null(strstr(outcome.err, "hunter2"), "%s", outcome.err);
}
