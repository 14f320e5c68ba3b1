/* A command that prints behind the screens goes on, whatever becomes of pitop. */
#include <criterion/criterion.h>

#include "e2e/binaries/twins.h"
#include "e2e/launching/launched.h"
#include "support/terminal.h"

/* 4,000 lines of 100 bytes are far more than a terminal holds for a reader that has stopped. */
static void start_printer(const char *lines)
{
	require_right(RIGHT_OWN_PROGRAMS);
	scratch_write("print.sh", "echo $PPID >pitop.pid; echo ready\n"
				  "until [ -e go ]; do sleep 0.05; done\n"
				  "seq -f 'line %-94.0f' $1 && touch printed\n");
	terminal_start(100, 24, "PS1='prompt> ' bash --norc --noediting");
	terminal_await("prompt>");
	terminal_type(scratch_text("pitop -- sh print.sh %s\n", lines));
	terminal_await("ready");
}

static void let_it_print(void)
{
	scratch_write("go", "");
	await_true("test -e printed");
}

static void resume_on_output_screen(void)
{
	terminal_type("fg\n");
	terminal_await("Ended");
	terminal_keys("o");
}

Test(output, ctrl_z_does_not_hold_the_command_up_and_loses_no_line)
{
	start_printer("4000");
	terminal_keys("C-z");
	terminal_await("Stopped");
	let_it_print();
	resume_on_output_screen();
	terminal_await_cursor("line 4000");
	terminal_keys("Home");
	terminal_await_cursor("ready");
	terminal_keys("Down");
	terminal_await_cursor("line 1 ");
}

Test(output, nor_does_sigstop_however_much_it_prints)
{
	start_printer("100000");
	shell_ok("kill -STOP $(cat pitop.pid)");
	terminal_await("Stopped");
	let_it_print();
	resume_on_output_screen();
	terminal_await_cursor("line 100000");
}

Test(output, outlives_a_pitop_that_is_killed_and_is_saved_within_a_bound)
{
	start_printer("100000");
	shell_ok("kill -KILL -$(cat pitop.pid)");
	await_ended("$(cat pitop.pid)");
	let_it_print();
	await_true("tail -1 .state/pitop/last-output.txt | grep -q '^line 100000 '");
	cr_assert_str_eq(shell_ok("cd .state/pitop; find . -type f -size -2049k -perm 600"),
			 "./last-output.txt\n");
	/* The lines that are left are whole and in order. */
	shell_ok("tail -10000 .state/pitop/last-output.txt | tr -d '\\r' >kept; "
		 "seq -f 'line %%-94.0f' 90001 100000 | cmp - kept");
}

Test(output, a_command_that_has_redirected_its_output_is_not_hung_up_on)
{
	require_right(RIGHT_OWN_PROGRAMS);
	scratch_write("quiet.sh", "exec >log 2>&1; echo $PPID >pitop.pid\n"
				  "until [ -e go ]; do sleep 0.05; done; touch finished\n");
	terminal_start(100, 24, "pitop -- sh quiet.sh");
	terminal_await("Profiling +00:01");
	shell_ok("kill -KILL $(cat pitop.pid); sleep 0.5; touch go");
	await_true("test -e finished");
}

Test(output, no_command_starts_for_a_terminal_that_cannot_show_it)
{
	require_right(RIGHT_OWN_PROGRAMS);
	require_namespaces();
	scratch_write("hide.sh",
		      "for folder in /etc/terminfo /lib/terminfo /usr/share/terminfo; do\n"
		      "  [ ! -d $folder ] || mount -t tmpfs none $folder\n"
		      "done\n"
		      "unset TERMINFO TERMINFO_DIRS\n"
		      "HOME=$PWD exec pitop -- touch started\n");
	terminal_start(100, 24, "unshare -Urm sh hide.sh");
	terminal_await("is not known here");
	terminal_await("exit status 1");
	shell_ok("test ! -e started");
}
