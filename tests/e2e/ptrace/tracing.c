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

	for (uint64_t since = 0; shell("pitop report run.pitop").status;)
		cr_assert(keep_waiting(&since), "%s", scratch_read(job.err_path, NULL));
	return job;
}

int tracer_of(int pid)
{
	return (int)strtol(shell_ok("sed -n 's/^TracerPid://p' /proc/%d/status", pid), NULL, 10);
}
