#include "sampling/sources/ptrace/tracing/sleeps.h"

#include <linux/futex.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "sampling/sources/ptrace/tracing/call_kind.h"

#define RESTART_BY_CALL 516 /* ERESTART_RESTARTBLOCK */

bool sleep_uses_restart_call(const struct call *call)
{
	switch (call->number) {
#ifdef __x86_64__
	case SYS_poll:
#endif
	case SYS_nanosleep:
		return true;
	case SYS_clock_nanosleep:
		return !(call->arguments[1] & TIMER_ABSTIME);
	case SYS_futex:
		return call->arguments[3];
	default:
		return false;
	}
}

bool sleep_awaits_restart_call(const struct call *call)
{
	return call->result == -RESTART_BY_CALL && sleep_uses_restart_call(call);
}

/* Where the kernel writes the time that is left over the time to sleep, that is right as it is. */
static bool read_duration(struct task_id thread, const struct call *call, int argument,
			  uint64_t *timeout)
{
	return call->arguments[argument] == call->arguments[argument + 1] ||
	       call_read_timespec(thread, call, call->arguments[argument], timeout);
}

bool sleep_find_timeout(struct task_id thread, const struct call *call, uint64_t *timeout)
{
	const uint64_t *arguments = call->arguments;
	clockid_t clock = (clockid_t)arguments[0];

	switch (call->number) {
	case SYS_nanosleep:
		return read_duration(thread, call, 0, timeout);
	case SYS_clock_nanosleep:
		/* These clocks count CPU time. */
		return clock >= 0 && clock != CLOCK_PROCESS_CPUTIME_ID &&
		       read_duration(thread, call, 2, timeout);
	case SYS_futex:
		/* The other operations take a deadline. */
		return ((int)arguments[1] & FUTEX_CMD_MASK) != FUTEX_WAIT ||
		       call_read_timespec(thread, call, arguments[3], timeout);
	default:
		if ((int)arguments[2] >= 0)
			*timeout = (int)arguments[2] * NS_PER_MS;
		return true;
	}
}
