/* A trouble of pitop's own is told at once, and the command runs on to its own end. */
#include <criterion/criterion.h>
#include <signal.h>

#include "e2e/binaries/twins.h"
#include "e2e/launching/launched.h"
#include "support/terminal.h"

#define COMMAND "-- sh job.sh"

/* It works until the file `go` exists, and notes any signal that it could catch. */
static void write_job(void)
{
	require_right(RIGHT_OWN_PROGRAMS);
	scratch_write("job.sh", "trap 'touch signalled' HUP INT PIPE TERM XFSZ\n"
				"steady >/dev/null & echo $$ >pid\n"
				"until [ -e go ]; do sleep 0.05; done\n"
				"kill $! && touch finished; exit 5\n");
}

static void finish_after(struct job *job, const char *trouble)
{
	job_await_error(job, scratch_text("%s. The command runs on", trouble));
	shell_ok("sleep 0.3; touch go");
	assert_refused(job_wait(job), 1, "The command exited with status 5");
	shell_ok("test -e finished -a ! -e signalled");
}

static void assert_readable(const char *file)
{
	struct outcome outcome = shell("pitop report %s", file);

	assert_refused(outcome, 0, "cut short");
	cr_assert(strstr(outcome.out, "shared_leaf"));
}

Test(troubles, a_disk_that_is_full_from_the_start)
{
	write_job();
	struct job job = job_start("exec pitop record -o /dev/full " COMMAND);

	finish_after(&job, "/dev/full: No space left on device");
}

Test(troubles, a_disk_that_fills_up)
{
	require_namespaces();
	write_job();
	/* The file may still grow to the end of its last page. */
	scratch_write("fill",
		      "mkdir disk; mount -t tmpfs -o size=256k none disk\n"
		      "pitop record -o disk/run.pitop " COMMAND " &\n"
		      "until pitop report disk/run.pitop --function back_work >/dev/null 2>&1\n"
		      "do sleep 0.1; done\n"
		      "cat /dev/zero >disk/filler 2>/dev/null\n"
		      "wait $!; status=$?; cp disk/run.pitop .; exit $status\n");
	struct job job = job_start("exec unshare -Urm sh fill");

	finish_after(&job, "disk/run.pitop: No space left on device");
	assert_readable("run.pitop");
}

Test(troubles, a_limit_on_the_size_of_files)
{
	write_job();
	struct job job = job_start("exec pitop record -o run.pitop " COMMAND);

	await_true("pitop report run.pitop --function back_work");
	shell_ok("prlimit --pid %d --fsize=$(($(stat -c %%s run.pitop) + 1000))", job.pid);
	finish_after(&job, "run.pitop: File too large");
	assert_readable("run.pitop");
}

Test(troubles, a_reader_that_leaves)
{
	write_job();
	struct job job = job_start("mkfifo pipe; head -c 20 pipe >start & "
				   "exec pitop record -o - " COMMAND " >pipe");

	finish_after(&job, "standard output: Broken pipe");
}

Test(troubles, nobody_left_to_tell)
{
	write_job();
	struct job job = job_start("mkfifo pipe; { head -c 20 pipe >start; touch left; } & "
				   "exec pitop record -o - " COMMAND " >pipe 2>&1");

	await_true("test -e left");
	shell_ok("sleep 1; touch go");
	cr_assert_eq(job_wait(&job).status, 1);
	shell_ok("test -e finished -a ! -e signalled");
}

Test(troubles, a_rotation_that_fails)
{
	write_job();
	struct job job =
		job_start("mkdir series; exec pitop record --rotate 0.5 -o series " COMMAND);

	await_true("test -e pid");
	shell_ok("mv series moved");
	finish_after(&job, "No such file or directory");
	cr_assert_str_eq(recorded_fact(shell_ok("printf %%s $(ls moved/* | tail -1)"), "ending"),
			 "failure");
}

Test(troubles, the_time_still_runs_out)
{
	require_right(RIGHT_OWN_PROGRAMS);
	assert_refused(shell("pitop record -d 0.5 -o /dev/full -- sleep 600"), 1, "has been ended");
}

Test(troubles, and_a_signal_still_ends_the_command)
{
	require_right(RIGHT_OWN_PROGRAMS);
	struct job job = job_start("exec pitop record -o /dev/full -- sleep 600");

	job_await_error(&job, "The command runs on");
	kill(job.pid, SIGTERM);
	assert_refused(job_wait(&job), 1, "The command was ended by signal 15");
}
