/* A traced program behaves as it does untraced, whatever happens to pitop. */
#include <criterion/criterion.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "e2e/ptrace/tracing.h"
#include "support/terminal.h"

TestSuite(traced, .init = require_tracing);

Test(traced, timeouts_neither_fail_nor_start_again)
{
	shell_ok(RECORD_DENIED "-- undisturbed timeouts");
}

Test(traced, a_sample_causes_no_eintr)
{
	shell_ok(RECORD_DENIED "-- undisturbed races");
}

Test(traced, a_handler_still_causes_eintr)
{
	shell_ok(RECORD_DENIED "-- undisturbed handlers");
}

Test(traced, a_sleeping_thread_is_not_woken)
{
	shell_ok(RECORD_DENIED "-- undisturbed sleeper");
}

Test(traced, attaching_and_leaving_do_not_wake_a_process)
{
	struct job idle = job_start("exec undisturbed idle");

	job_await_output(&idle, "ready");
	shell_ok(RECORD_DENIED "-d 0.2 -p %d", idle.pid);
	cr_assert_eq(tracer_of(idle.pid), 0);
	kill(idle.pid, SIGUSR2);
	cr_assert_str_eq(job_wait(&idle).out, "ready\nwoken 1\n");
}

Test(traced, statuses_and_signals_pass_through)
{
	cr_assert_eq(shell(RECORD_DENIED "-- sh -c 'exit 7'").status, 7);
	cr_assert_eq(shell(RECORD_DENIED "-- sh -c 'kill -TERM $$'").status, 128 + SIGTERM);
	cr_assert_str_eq(shell_ok(RECORD_DENIED "-- sh -c 'trap \"echo got\" TRAP; kill -TRAP $$'"),
			 "got\n");
	assert_refused(shell(RECORD_DENIED "-- ./missing"), 1, "cannot run ./missing");
}

static off_t ticks(void)
{
	struct stat status;

	return stat(scratch_path("ticks"), &status) ? 0 : status.st_size;
}

/* Each tick takes a fork and a signal, for both of which a traced process needs its tracer. */
static void await_ticks(void)
{
	off_t before = ticks();

	for (uint64_t since = 0; ticks() < before + 5;)
		cr_assert(keep_waiting(&since), "the target does not run");
}

static struct job start_ticker(struct job *recording)
{
	struct job ticker = job_start("exec fitful ticker");

	job_await_output(&ticker, "ready");
	*recording = start_tracing(scratch_text("-p %d", ticker.pid));
	cr_assert_neq(tracer_of(ticker.pid), 0);
	return ticker;
}

static void await_stop(int pid)
{
	int status = 0;

	for (uint64_t since = 0; !waitpid(pid, &status, WUNTRACED | WNOHANG);)
		cr_assert(keep_waiting(&since), "its parent heard of no stop");
	cr_assert(WIFSTOPPED(status));
}

Test(traced, a_stopped_job_stays_stopped_until_it_is_continued)
{
	struct job recording, ticker = start_ticker(&recording);

	kill(ticker.pid, SIGSTOP);
	/* Its parent hears of the stop as usual. */
	await_stop(ticker.pid);
	off_t before = ticks();

	shell_ok("sleep 0.2");
	cr_assert_eq(ticks(), before);
	kill(ticker.pid, SIGCONT);
	await_ticks();
	kill(ticker.pid, SIGSTOP);
	await_stop(ticker.pid);
	kill(recording.pid, SIGINT);
	cr_assert_eq(job_wait(&recording).status, 0);
	await_state(ticker.pid, 'T');
	kill(ticker.pid, SIGCONT);
	await_ticks();
}

Test(traced, ctrl_z_and_fg_take_the_command_along)
{
	terminal_start(100, 20, "PS1='prompt: ' exec bash --norc -i");
	terminal_await("prompt:");
	terminal_type(RECORD_DENIED "-- sh -c 'echo $$ >pid; exec fitful ticker'\r");
	await_ticks();
	int pid = (int)strtol(shell_ok("cat pid"), NULL, 10);

	cr_assert_gt(pid, 1);
	terminal_keys("C-z");
	terminal_await("Stopped");
	off_t before = ticks();

	shell_ok("sleep 0.2");
	cr_assert_leq(ticks(), before + 1);
	terminal_type("fg; echo status $?\r");
	await_ticks();
	kill(pid, SIGTERM);
	terminal_await("status 143");
}

Test(traced, the_target_runs_on_when_pitop_is_suspended_and_killed)
{
	struct job recording, ticker = start_ticker(&recording);
	int tracer = tracer_of(ticker.pid);

	kill(-recording.pid, SIGSTOP);
	await_ticks();
	kill(-recording.pid, SIGKILL);
	await_ended(scratch_text("%d", tracer));
	cr_assert_eq(tracer_of(ticker.pid), 0);
	await_ticks();
}

Test(traced, the_target_runs_on_when_the_tracing_process_is_killed)
{
	struct job recording, ticker = start_ticker(&recording);
	int tracer = tracer_of(ticker.pid);

	cr_assert_gt(tracer, 1);
	kill(tracer, SIGKILL);
	await_ticks();
	kill(recording.pid, SIGINT);
	assert_refused(job_wait(&recording), 0, "the tracing process was ended");
}

Test(traced, a_second_tracer_is_told_of_the_first)
{
	struct job recording, ticker = start_ticker(&recording);

	assert_refused(shell("without_perf pitop record -o other.pitop -p %d", ticker.pid), 1,
		       "already traced by process");
}
