/* `pitop record -o -` piped into `pitop -`. */
#include <criterion/criterion.h>

#include "support/report.h"
#include "support/terminal.h"

#define STEADY "sh -c 'echo $$ >pid; exec steady'"

Test(remote, is_live_saves_and_leaves_the_senders_command_running)
{
	require_right(RIGHT_OWN_PROGRAMS);
	terminal_start(100, 30,
		       "echo earlier; { pitop record -o - --enable irq -- %s; echo $? >status; } | "
		       "pitop -",
		       STEADY);
	terminal_await("Remote +00:0[1-9]");
	terminal_await("back_work");
	terminal_keys("s");
	terminal_await("Profiling +another pitop is sampling");
	terminal_await("Interrupt sampler +on at the sender");
	terminal_keys("Escape");
	terminal_await_gone("another pitop is sampling");
	terminal_keys("w");
	terminal_await("Saved .* in pitop_1.pitop");
	terminal_keys("q");
	terminal_await("The command runs on");
	shell_ok("kill $(cat pid)");
	terminal_await("^exit status 0");
	terminal_await("^earlier");
	await_ended("$(cat pid)");
	cr_assert_str_eq(shell_ok("cat status"), "1\n");
	cr_assert_str_empty(
		shell("pitop report pitop_1.pitop --view loaded 2>&1 | grep 'cut short'").out);
	cr_assert_gt(csv_number(report("pitop_1.pitop"), "function", "back_work", "samples"), 0);
}

Test(remote, keeps_the_run_on_screen_when_the_stream_is_cut)
{
	require_right(RIGHT_OWN_PROGRAMS);
	terminal_start(100, 30,
		       "sh -c 'echo $$ >sender; exec pitop record -o - -- steady' | pitop -");
	terminal_await("back_work");
	shell_ok("children=$(cat /proc/$(cat sender)/task/*/children); kill -9 $(cat sender); kill "
		 "$children || true");
	terminal_await("standard input is cut short");
	terminal_await("Ended");
	terminal_await("back_work");
	terminal_await("Whole run");
}

Test(remote, leaves_the_terminal_to_a_sender_that_asks_for_a_password_and_then_reads_on)
{
	require_right(RIGHT_OWN_PROGRAMS);
	terminal_start(100, 30,
		       "{ printf 'Password: ' >&2; read word; echo $word >word; "
		       "{ cat </dev/tty >/dev/null; touch gave_up; } & pitop record -o - -- " STEADY
		       "; } | pitop -");
	terminal_await("Password:");
	terminal_keys("q Enter");
	terminal_await("back_work");
	cr_assert_str_eq(shell_ok("cat word"), "q\n");
	for (uint64_t since = 0; shell("test -e gave_up").status;)
		cr_assert(keep_waiting(&since));
	terminal_keys("q");
	terminal_await("The command runs on");
	shell_ok("kill $(cat pid)");
	terminal_await("exit status 0");
}

Test(remote, explains_a_stream_that_starts_with_something_else)
{
	terminal_start(100, 30, "echo 'Welcome to the build server' | pitop -");
	terminal_await("standard input is not a pitop recording");
	terminal_await("exit status 1");
}
