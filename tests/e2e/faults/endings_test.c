/* A run is cut off: by a signal, by its terminal, by its target, or by where it writes. */
#include <criterion/criterion.h>
#include <signal.h>
#include <unistd.h>

#include "e2e/binaries/twins.h"
#include "support/terminal.h"

static void await_samples(const char *file)
{
	for (uint64_t since = 0; shell("pitop report %s --function back_work", file).status;)
		cr_assert(keep_waiting(&since), "%s has no samples", file);
}

static void assert_whole(const char *file)
{
	struct outcome outcome = shell("pitop report %s", file);

	cr_assert(!outcome.status && !strstr(outcome.err, "cut short"), "%s", outcome.err);
}

static struct job start_steady(void)
{
	require_right(RIGHT_OWN_PROGRAMS);
	struct job steady = job_start("exec steady");

	job_await_output(&steady, "ready");
	return steady;
}

Test(endings, sigterm_finishes_the_recording_and_ends_the_command)
{
	require_right(RIGHT_OWN_PROGRAMS);
	struct job job =
		job_start("exec pitop record -o run.pitop -- sh -c 'echo $$ >pid; exec steady'");

	await_samples("run.pitop");
	kill(job.pid, SIGTERM);
	assert_refused(job_wait(&job), 128 + SIGTERM, "has been ended");
	assert_whole("run.pitop");
	await_ended("$(cat pid)");
}

Test(endings, sigterm_gives_the_terminal_back)
{
	struct job steady = start_steady();

	terminal_start(80, 24,
		       "stty -g >before; sh -c 'echo $$ >pid; exec pitop -p %d'; "
		       "stty -g | cmp - before",
		       steady.pid);
	terminal_await("shared_leaf");
	shell_ok("kill -TERM $(cat pid)");
	terminal_await("exit status 0");
	cr_assert_str_eq(
		terminal_command("display -p '#{alternate_on}#{mouse_any_flag}#{cursor_flag}'"),
		"001\n");
	cr_assert_eq(kill(steady.pid, 0), 0);
}

Test(endings, a_terminal_that_closes_leaves_a_whole_recording)
{
	struct job steady = start_steady();

	/* LeakSanitizer can hang when the terminal closes. */
	terminal_start(80, 24,
		       "ASAN_OPTIONS=detect_leaks=0 sh -c 'echo $$ >pid; exec pitop record -o "
		       "run.pitop -p %d'",
		       steady.pid);
	await_samples("run.pitop");
	terminal_command("kill-pane");
	await_ended("$(cat pid)");
	assert_whole("run.pitop");
	cr_assert_eq(kill(steady.pid, 0), 0);
}

Test(endings, ctrl_z_stops_a_recording_with_its_command_and_fg_resumes_both)
{
	require_right(RIGHT_OWN_PROGRAMS);
	terminal_start(100, 24, "PS1='prompt> ' bash --norc --noediting");
	terminal_await("prompt>");
	terminal_type(scratch_text("pitop record -o run.pitop -- %s wait work 60\n",
				   built_path("tests/programs/twins/alpha")));
	terminal_await("^ready");
	terminal_keys("C-z");
	terminal_await("Stopped");
	terminal_type("touch go; fg; echo \"gave $?\"\n");
	terminal_await("gave 0");
	assert_whole("run.pitop");
	double samples = samples_of(report("run.pitop"), "alpha_work");

	/* Time that a virtual machine's host takes is sampled too, so there can be any more. */
	cr_assert_gt(samples, 30);
}

/* Either there is a whole recording, or an explanation and no file. */
Test(endings, the_target_may_die_at_any_moment_of_the_attaching)
{
	require_right(RIGHT_OWN_PROGRAMS);
	for (int delay_us = 0; delay_us < 40000; delay_us += 300 + delay_us / 6) {
		struct job target = job_start("exec steady");

		job_await_output(&target, "ready");
		struct job pitop =
			job_start("exec pitop record -o run%d -p %d", delay_us, target.pid);

		usleep(delay_us);
		kill(target.pid, SIGKILL);
		/* Every other one stays a zombie. */
		if (delay_us % 2)
			job_wait(&target);
		struct outcome outcome = job_wait(&pitop);

		if (!outcome.status) {
			assert_whole(scratch_text("run%d", delay_us));
			continue;
		}
		assert_refused(outcome, 1, strstr(outcome.err, "no such process") ? "" : "ended");
		shell_ok("test ! -e run%d", delay_us);
	}
}

Test(endings, a_live_session_goes_on_when_its_temporary_file_cannot_grow)
{
	struct job steady = start_steady();

	terminal_start(120, 24, "ulimit -f 1; pitop -p %d", steady.pid);
	terminal_await("cannot be saved");
	terminal_await("shared_leaf");
	terminal_keys("q");
	terminal_await("exit status 0");
}

Test(endings, a_live_session_does_not_fill_the_disk)
{
	require_namespaces();
	require_right(RIGHT_OWN_PROGRAMS);
	terminal_start(200, 24,
		       "mkdir disk; unshare -Urm sh -c 'mount -t tmpfs -o size=%d none disk && "
		       "TMPDIR=disk pitop -- steady'",
		       4 * getpagesize());
	terminal_await("cannot be saved.*half of the free space");
	terminal_await("shared_leaf");
}

Test(endings, a_reader_that_leaves_ends_a_stream_of_running_processes)
{
	struct job steady = start_steady();
	struct outcome outcome =
		shell("{ pitop record -o - -p %d; echo \"gave $?\" >&2; } | head -c 20 >start",
		      steady.pid);

	assert_refused(outcome, 0, "since standard output is no longer read\n");
	assert_refused(outcome, 0, "\ngave 0");
	cr_assert_eq(kill(steady.pid, 0), 0);
}

Test(endings, tables_end_quietly_at_a_closed_pipe_and_loudly_on_a_full_disk)
{
	static const char *const commands[] = { "report run.pitop", "run.pitop",
						"export run.pitop --format folded -o -" };

	require_right(RIGHT_OWN_PROGRAMS);
	shell_ok("pitop record -o run.pitop -- %s work 20",
		 built_path("tests/programs/twins/alpha"));
	array_for_each(command, commands) {
		/* In a pipeline the shell itself holds the reading end for a moment. */
		struct outcome closed =
			shell("mkfifo pipe; exec 3<>pipe >pipe 3<&-; rm pipe; pitop %s", *command);

		cr_assert_eq(closed.status, 128 + SIGPIPE, "%s: %s", *command, closed.err);
		assert_refused(shell("pitop %s >/dev/full", *command), 1,
			       "No space left on device");
	}
}

Test(endings, a_damaged_recording_opens_up_to_the_damage_on_the_screens_too)
{
	struct job steady = start_steady();
	struct job job = job_start("exec pitop record -o run.pitop -p %d", steady.pid);
	size_t size;

	await_report(&job, "run.pitop --function shared_leaf");
	await_report(&job, "run.pitop --function back_work");
	kill(job.pid, SIGINT);
	job_wait(&job);
	char *bytes = scratch_read(scratch_path("run.pitop"), &size);

	bytes[size - 1] ^= 1;
	scratch_write_bytes("flipped", bytes, size);
	assert_refused(shell("pitop report flipped --function back_work"), 0,
		       "or damaged in the chunk");
	terminal_start(120, 24, "pitop flipped");
	terminal_await("flipped is cut short or damaged");
	terminal_await("shared_leaf");
}
