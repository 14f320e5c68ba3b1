/* A run is stopped: the command's clean-up, pitop's exit status, and the fact "ending". */
#include <criterion/criterion.h>
#include <signal.h>
#include <unistd.h>

#include "e2e/launching/launched.h"
#include "support/terminal.h"

/* It notes each SIGTERM, and its clean-up lasts until the file `go` exists. */
static void write_tidy_script(void)
{
	require_right(RIGHT_OWN_PROGRAMS);
	scratch_write("tidy.sh", "trap 'echo TERM >>signals; until [ -e go ]; do sleep 0.05; done; "
				 "echo saved | tee state; exit 0' TERM\n"
				 "echo $$ >pid; echo ready; while :; do sleep 0.05; done\n");
}

/* The clean-up takes longer than any short grace would allow. */
static void let_clean_up_slowly(void)
{
	await_true("test -e signals");
	sleep(3);
	scratch_write("go", "");
}

static void assert_cleaned_up(void)
{
	cr_assert_str_eq(shell_ok("cat signals state"), "TERM\nsaved\n");
}

Test(stopping, a_recording_says_how_its_run_ended)
{
	static const struct {
		const char *arguments, *ending;
		int status;
	} runs[] = {
		{ "-- true", "exit 0", 0 },
		{ "-d 600 -- sh -c 'exit 3'", "exit 3", 3 },
		{ "-- sh -c 'exit 137'", "exit 137", 137 },
		{ "-- sh -c 'kill -KILL $$'", "signal 9", 137 },
		{ "-d 0.1 -- sleep 600", "duration", 0 },
		{ "-d 0.1 -p $$", "duration", 0 },
	};

	require_right(RIGHT_OWN_PROGRAMS);
	array_for_each(run, runs) {
		struct outcome outcome =
			shell("pitop record -o run.pitop %s; exit", run->arguments);

		cr_assert_eq(outcome.status, run->status, "%s: %s", run->arguments, outcome.err);
		cr_assert_str_eq(recorded_fact("run.pitop", "ending"), run->ending);
	}
}

Test(stopping, an_attached_run_ends_well_with_its_target_or_by_a_signal)
{
	require_right(RIGHT_OWN_PROGRAMS);
	struct job target = job_start("exec sleep 600");
	struct job stopped = job_start("exec pitop record -o stopped.pitop -p %d", target.pid);
	struct job left = job_start("exec pitop record -o left.pitop -p %d", target.pid);

	await_true("test -s stopped.pitop -a -s left.pitop");
	kill(stopped.pid, SIGTERM);
	cr_assert_eq(job_wait(&stopped).status, 0);
	kill(target.pid, SIGKILL);
	cr_assert_eq(job_wait(&left).status, 0);
	cr_assert_str_eq(recorded_fact("stopped.pitop", "ending"), "signal 15");
	cr_assert_str_eq(recorded_fact("left.pitop", "ending"), "target");
}

/* Sent to the group, the signal makes the command exit with 0 as pitop hears of it. */
Test(stopping, a_job_that_a_signal_cut_short_does_not_exit_0)
{
	static const int signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };

	require_right(RIGHT_OWN_PROGRAMS);
	scratch_write("meek.sh", "trap 'exit 0' HUP INT QUIT TERM; sleep 600 & echo ready; wait\n");
	array_for_each(signal, signals) {
		for (int to_group = 0; to_group <= 1; to_group++) {
			struct job job = job_start("exec pitop record -o run.pitop -- sh meek.sh");

			job_await_output(&job, "ready");
			kill(to_group ? -job.pid : job.pid, *signal);
			cr_assert_eq(job_wait(&job).status, 128 + *signal);
			cr_assert_str_eq(recorded_fact("run.pitop", "ending"),
					 scratch_text("signal %d", *signal));
			/* A shell's background job ignores the keyboard's signals. */
			kill(-job.pid, SIGKILL);
		}
	}
}

Test(stopping, nor_does_it_without_a_screen_or_on_one)
{
	require_right(RIGHT_OWN_PROGRAMS);
	struct job job = job_start("exec pitop -- steady");

	job_await_output(&job, "ready");
	kill(job.pid, SIGTERM);
	cr_assert_eq(job_wait(&job).status, 128 + SIGTERM);

	terminal_start(100, 24, "sh -c 'echo $$ >pid; exec pitop -- steady'");
	terminal_await("shared_leaf");
	shell_ok("kill -TERM $(cat pid)");
	terminal_await("exit status 143");
}

Test(stopping, a_command_has_time_to_clean_up_when_the_time_is_up)
{
	write_tidy_script();
	struct job job = job_start("exec pitop record -d 2 -o run.pitop -- sh tidy.sh");

	job_await_error(&job, "has 30 s to clean up");
	cr_assert_str_eq(recorded_fact("run.pitop", "ending"), "duration");
	let_clean_up_slowly();
	cr_assert_eq(job_wait(&job).status, 0);
	assert_cleaned_up();
}

Test(stopping, and_when_the_screen_is_left)
{
	write_tidy_script();
	terminal_start(100, 24, "pitop -- sh tidy.sh");
	terminal_await("ready");
	terminal_keys("q q");
	terminal_await("has 30 s to clean up");
	let_clean_up_slowly();
	terminal_await("exit status 0");
	assert_cleaned_up();
}

Test(stopping, a_second_signal_insists_but_a_closed_terminal_does_not)
{
	write_tidy_script();
	struct job job = job_start("exec pitop record -o run.pitop -- sh tidy.sh");

	job_await_output(&job, "ready");
	kill(job.pid, SIGTERM);
	job_await_error(&job, "has 30 s to clean up");
	kill(job.pid, SIGHUP);
	sleep(1);
	shell_ok("kill -0 $(cat pid)");
	kill(job.pid, SIGTERM);
	assert_refused(job_wait(&job), 128 + SIGTERM, "killed at a second signal");
	await_ended("$(cat pid)");
	shell_ok("test ! -e state");
}

Test(stopping, a_closed_terminal_leaves_a_command_that_ignores_hangups)
{
	write_tidy_script();
	scratch_write("deaf.sh",
		      "trap 'echo HUP >>signals' HUP; trap 'echo TERM >>signals' TERM\n"
		      "echo ready; until [ -e go ]; do sleep 0.05; done; echo saved >state\n");
	struct job job = job_start("exec pitop record -o run.pitop -- sh deaf.sh");

	job_await_output(&job, "ready");
	kill(job.pid, SIGHUP);
	await_true("test -e signals");
	scratch_write("go", "");
	cr_assert_eq(job_wait(&job).status, 128 + SIGHUP);
	cr_assert_str_eq(shell_ok("cat signals state"), "HUP\nsaved\n");
	cr_assert_str_eq(recorded_fact("run.pitop", "ending"), "signal 1");
}

Test(stopping, background_children_outlive_a_command_behind_the_screens)
{
	require_right(RIGHT_OWN_PROGRAMS);
	scratch_write("parent.sh",
		      "(touch started; until [ -e go ]; do sleep 0.05; done; "
		      "echo saved | tee state) &\n"
		      "echo hello >/dev/tty && until [ -e started ]; do sleep 0.01; done\n");
	terminal_start(100, 24, "pitop -- sh parent.sh");
	terminal_await("Ended");
	terminal_keys("q");
	terminal_await("^ +hello");
	terminal_await("exit status 0");
	scratch_write("go", "");
	await_true("test -s state");
}
