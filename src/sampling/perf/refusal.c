#include "sampling/perf/refusal.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

static bool belongs_to_another_user(uint32_t pid)
{
	AUTO_FREE char *path = text_format("/proc/%u/stat", pid);
	struct stat status;

	return pid && geteuid() && !stat(path, &status) && status.st_uid != geteuid();
}

static struct error *explain_denial(const struct target *target, uint32_t pid)
{
	bool system = target->kind == TARGET_SYSTEM;
	int allowing = system ? 0 : 2;
	int64_t paranoid;

	if (belongs_to_another_user(pid))
		return error_new("no permission to profile process %u: it is another user's, or "
				 "has raised its privileges",
				 pid);
	if (geteuid() && file_read_number(&paranoid, "/proc/sys/kernel/perf_event_paranoid") &&
	    paranoid > allowing)
		return error_new(
			"no permission to profile %s: kernel.perf_event_paranoid is %" PRId64
			"\nTo allow it: sudo sysctl kernel.perf_event_paranoid=%d",
			system ? "the whole system" : "your own programs", paranoid, allowing);
	return error_new("perf_event_open is denied here, as it is by default in a container\n"
			 "To allow it, start the container with: --cap-add PERFMON --cap-add "
			 "SYS_PTRACE");
}

static struct error *explain(int code, const struct target *target, uint32_t pid)
{
	switch (code) {
	case EACCES:
	case EPERM:
		return explain_denial(target, pid);
	case ENOSYS:
		return error_new("this kernel has no perf_event_open (CONFIG_PERF_EVENTS), or a "
				 "sandbox hides it");
	case EMFILE:
		return error_new("too many open files: sampling takes one for each thread on each "
				 "CPU\nTo allow more: sudo prlimit --pid $$ --nofile=1048576");
	case ENOENT:
	case ENODEV:
	case EOPNOTSUPP:
		return error_new("this machine cannot sample on that event");
	default:
		return error_system(code, "perf_event_open failed");
	}
}

struct error *perf_refusal(int code, const struct target *target, uint32_t pid)
{
	struct error *error = explain(code, target, pid);

	error->system_code = code;
	return error;
}

struct error *perf_ring_refusal(int code)
{
	if (code != EPERM)
		return error_system(code, "cannot map a buffer for samples");
	return error_new("too little locked memory is left for a buffer of samples\n"
			 "To allow more: sudo sysctl kernel.perf_event_mlock_kb=8192");
}
