#include "sampling/sources/ptrace/refusal.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/capability.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "os/proc.h"

/* The values of kernel.yama.ptrace_scope. */
enum yama_scope {
	YAMA_OFF,
	YAMA_DESCENDANTS,
	YAMA_CAPABILITY,
	YAMA_NOBODY,
};

static bool may_trace_anyone(void)
{
	return proc_status_number(getpid(), "CapEff", 16) >> CAP_SYS_PTRACE & 1;
}

struct error *refusal_of_attaching(void)
{
	int64_t scope;
	struct error *error;

	if (!file_read_number(&scope, "/proc/sys/kernel/yama/ptrace_scope") || scope <= YAMA_OFF ||
	    (scope < YAMA_NOBODY && may_trace_anyone()))
		return NULL;
	if (scope >= YAMA_NOBODY)
		error = error_new("Yama forbids all use of ptrace until the next boot: "
				  "kernel.yama.ptrace_scope is %" PRId64,
				  scope);
	else
		error = error_new("Yama forbids %s: kernel.yama.ptrace_scope is %" PRId64,
				  scope == YAMA_DESCENDANTS ? "attaching to a running process" :
							      "ptrace to ordinary users",
				  scope);
	if (scope == YAMA_DESCENDANTS)
		error_append(error, "\nA command that pitop starts is allowed: pitop -- COMMAND");
	if (scope < YAMA_NOBODY)
		error_append(error, geteuid() ?
					    "\nTo allow it: sudo sysctl "
					    "kernel.yama.ptrace_scope=0" :
					    "\nTo allow it, start the container with: --cap-add "
					    "SYS_PTRACE");
	error->system_code = EPERM;
	return error;
}

static struct error *explain_denial(uint32_t pid)
{
	AUTO_FREE char *path = text_format("/proc/%u/stat", pid);
	uint64_t tracer = proc_status_number(pid, "TracerPid", 10);
	struct stat status;

	/* The kernel itself would say that there is no process 0. */
	if (ptrace(PTRACE_SEIZE, 0, 0, 0) && errno != ESRCH)
		return error_new("ptrace is denied here, by a container or a seccomp filter\n"
				 "To allow it, start the container with: --cap-add SYS_PTRACE");
	if (!may_trace_anyone() && !stat(path, &status) && status.st_uid != geteuid())
		return error_new("no permission to profile process %u: it is another user's, or "
				 "has raised its privileges",
				 pid);
	if (tracer)
		return error_new("process %u is already traced by process %" PRIu64
				 ", such as a debugger or another pitop",
				 pid, tracer);
	return refusal_of_attaching() ?:
		       error_new("no permission to trace process %u: a security policy forbids it, "
				 "or it has rights that pitop lacks",
				 pid);
}

struct error *refusal_explain(int code, uint32_t pid)
{
	struct error *error;

	if (code == EPERM || code == EACCES || code == ENOSYS)
		error = explain_denial(pid);
	else if (code == ESRCH)
		error = error_new("process %u has ended", pid);
	else
		error = error_system(code, "cannot trace process %u", pid);
	error->system_code = code;
	return error;
}
