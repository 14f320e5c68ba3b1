#include "e2e/ptrace/tracing.h"

#include <criterion/criterion.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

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

struct job start_tracing(const char *target)
{
	struct job job = job_start("exec " RECORD_DENIED "%s", target);

	await_report(&job, "run.pitop");
	return job;
}

int tracer_of(int pid)
{
	return (int)strtol(shell_ok("sed -n 's/^TracerPid://p' /proc/%d/status", pid), NULL, 10);
}
