#include "sampling/sources/ptrace/tracing/seize.h"

#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "sampling/sources/ptrace/tracing/tracing.h"

#define ALARM_GAP_US 2000
/* A process that only waits for a CPU gets its alarms as one. */
#define MOST_ALARMS 3

static sigjmp_buf giving_up;
static volatile sig_atomic_t alarms_left;

/* The kernel restarts the call after any handler that returns. */
static void on_alarm(UNUSED int signal)
{
	if (alarms_left && !--alarms_left)
		siglongjmp(giving_up, 1);
}

static void catch_alarms(void)
{
	static bool is_caught;
	sigset_t signals;

	if (is_caught)
		return;
	is_caught = true;
	sigaction(
		SIGALRM,
		&(struct sigaction){ .sa_handler = on_alarm, .sa_flags = SA_NODEFER | SA_RESTART },
		NULL);
	sigemptyset(&signals);
	sigaddset(&signals, SIGALRM);
	sigprocmask(SIG_UNBLOCK, &signals, NULL);
}

bool seize_unless_busy(uint32_t tid, unsigned long options)
{
	catch_alarms();
	if (sigsetjmp(giving_up, false)) {
		ualarm(0, 0);
		/* The alarm may have come just after the call had worked. */
		bool is_attached = tracees_include(tid);

		errno = ESRCH;
		return is_attached;
	}
	alarms_left = MOST_ALARMS;
	ualarm(ALARM_GAP_US, ALARM_GAP_US);
	int code = ptrace(PTRACE_SEIZE, tid, 0, options) ? errno : 0;

	alarms_left = 0;
	ualarm(0, 0);
	errno = code;
	return !code;
}
