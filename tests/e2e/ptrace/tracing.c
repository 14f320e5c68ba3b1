#include "e2e/ptrace/tracing.h"

#include <criterion/criterion.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/proc.h"

/* The period is 4 ms. On a busy machine, up to a third of the ticks come too late to be of use. */
#define SAMPLE_GAP_MS 6

void require_tracing(void)
{
	pid_t child = fork();

	if (!child)
		_exit(pause());
	cr_assert_gt(child, 0);
	bool allowed = !ptrace(PTRACE_SEIZE, child, 0, 0);

	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	if (!allowed)
		cr_skip_test("this user may not use ptrace");
	if (shell("without_perf true").status)
		cr_skip_test("seccomp filters cannot be set here");
}

void require_attaching(void)
{
	if (strtol(shell("cat /proc/sys/kernel/yama/ptrace_scope").out, NULL, 10) && geteuid())
		cr_skip_test("Yama forbids attaching");
}

struct job start_tracing(const char *target)
{
	struct job job = job_start("exec " RECORD_DENIED "%s", target);

	await_report(&job, "run.pitop");
	return job;
}

void await_state(int pid, char state)
{
	struct proc_stat stat;

	for (uint64_t since = 0;
	     !proc_read_stat("", (struct task_id){ pid, pid }, &stat) || stat.state != state;)
		cr_assert(keep_waiting(&since), "process %d does not reach the state %c", pid,
			  state);
}

double total_ms(struct csv functions, const char *function)
{
	if (csv_find(functions, "function", function) < 0)
		return 0;
	return csv_number(functions, "function", function, "total");
}

/* Weights that are exponentially distributed double the variance, as half as many samples would. */
double interleaved_tolerance(double share_pct, double whole_ms)
{
	return share_tolerance(share_pct, whole_ms / SAMPLE_GAP_MS / 2);
}

int tracer_of(int pid)
{
	return (int)strtol(shell_ok("sed -n 's/^TracerPid://p' /proc/%d/status", pid), NULL, 10);
}
