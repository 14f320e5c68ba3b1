#include "sampling/ptrace/tracing/calls.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "sampling/ptrace/tracing/call_kind.h"

/* The kernel's own results, from ERESTARTSYS to ERESTART_RESTARTBLOCK. */
#define FIRST_RESTART 512
#define LAST_RESTART 516
#define FOREIGN_CLOSE 6
/* By how much a timeout may end late for the sake of a stack: this, or one part in so many. */
#define BEARABLE_DELAY (20 * NS_PER_MS)
#define BEARABLE_SHARE 50

/* The flags of io_uring_enter that say where its timeout is, and the place of that. */
#define RING_HAS_OPTIONS 0x8
#define RING_ABSOLUTE_OR_REGISTERED 0x60
#define RING_TIMEOUT_OFFSET 16

#ifndef SYS_epoll_pwait2
#define SYS_epoll_pwait2 441
#endif
#ifndef SYS_futex_waitv
#define SYS_futex_waitv 449
#endif

static const struct call_kind kinds[] = {
#ifdef __x86_64__
	{ SYS_epoll_wait, RESTART_MILLISECONDS, 3 },
	{ SYS_poll },
	{ SYS_select },
	{ SYS_pause },
#endif
	{ SYS_epoll_pwait, RESTART_MILLISECONDS, 3 },
	{ SYS_epoll_pwait2, RESTART_TIMESPEC, 3 },
	{ SYS_rt_sigtimedwait, RESTART_TIMESPEC, 2, EAGAIN },
	{ SYS_semop, RESTART_ANEW },
	{ SYS_semtimedop, RESTART_TIMESPEC, 3, EAGAIN },
	{ SYS_io_getevents, RESTART_TIMESPEC, 4, 0, TRANSFER_OTHER },
	{ SYS_io_uring_enter, RESTART_RING, 4, ETIME, TRANSFER_OTHER },
	{ SYS_accept, RESTART_RECEIVE, 0, EAGAIN },
	{ SYS_accept4, RESTART_RECEIVE, 0, EAGAIN },
	{ SYS_read, RESTART_RECEIVE, 0, EAGAIN, TRANSFER_BUFFER },
	{ SYS_readv, RESTART_RECEIVE, 0, EAGAIN, TRANSFER_VECTOR },
	{ SYS_recvfrom, RESTART_RECEIVE, 3, EAGAIN, TRANSFER_BUFFER },
	{ SYS_recvmsg, RESTART_RECEIVE, 2, EAGAIN, TRANSFER_MESSAGE },
	{ SYS_recvmmsg, RESTART_RECEIVE, 3, EAGAIN, TRANSFER_OTHER },
	{ SYS_getrandom, RESTART_ANEW, 0, 0, TRANSFER_RANDOM },
	{ SYS_splice, RESTART_ANEW, 0, 0, TRANSFER_OTHER },
	{ SYS_connect, RESTART_SEND, 0, EINPROGRESS, TRANSFER_OTHER },
	{ SYS_write, RESTART_SEND, 0, EAGAIN, TRANSFER_BUFFER },
	{ SYS_writev, RESTART_SEND, 0, EAGAIN, TRANSFER_VECTOR },
	{ SYS_sendto, RESTART_SEND, 3, EAGAIN, TRANSFER_BUFFER },
	{ SYS_sendmsg, RESTART_SEND, 2, EAGAIN, TRANSFER_MESSAGE },
	{ SYS_sendmmsg, RESTART_SEND, 3, EAGAIN, TRANSFER_OTHER },
	{ SYS_sendfile, RESTART_SEND, 0, EAGAIN, TRANSFER_FILE },
	/* These fail with EINTR only on a file system such as FUSE. */
	{ SYS_openat, RESTART_ANEW, 0, 0, TRANSFER_OTHER },
	{ SYS_newfstatat, RESTART_ANEW, 0, 0, TRANSFER_OTHER },
	{ SYS_statx, RESTART_ANEW, 0, 0, TRANSFER_OTHER },
	{ SYS_getdents64, RESTART_ANEW, 0, 0, TRANSFER_OTHER },
	{ SYS_pread64, RESTART_ANEW, 0, 0, TRANSFER_OTHER },
	{ SYS_pwrite64, RESTART_ANEW, 0, 0, TRANSFER_OTHER },
	{ SYS_futex },
	{ SYS_futex_waitv },
	{ SYS_nanosleep },
	{ SYS_clock_nanosleep },
	{ SYS_restart_syscall },
	{ SYS_ppoll },
	{ SYS_pselect6 },
	{ SYS_wait4 },
	{ SYS_waitid },
	{ SYS_rt_sigsuspend },
	{ SYS_flock },
	{ SYS_fcntl },
	{ SYS_msgrcv },
	{ SYS_msgsnd },
	{ SYS_mq_timedreceive },
	{ SYS_mq_timedsend },
};

const struct call_kind *call_kind_of(const struct call *call)
{
	array_for_each(kind, kinds)
		if (kind->number == call->number && !call->foreign)
			return kind;
	return NULL;
}

uint64_t call_socket_flags(const struct call_kind *kind, const struct call *call)
{
	bool on_socket = kind->restart == RESTART_RECEIVE || kind->restart == RESTART_SEND;

	return on_socket && kind->argument ? call->arguments[kind->argument] : 0;
}

bool call_is_restarting(int64_t result)
{
	return result <= -FIRST_RESTART && result >= -LAST_RESTART;
}

bool call_can_be_repeated(const struct call *call)
{
	const struct call_kind *kind = call_kind_of(call);

	if (call->foreign)
		return call->number >= 0 && call->number != FOREIGN_CLOSE;
	return kind && kind->restart != RESTART_BY_KERNEL;
}

static uint64_t nanoseconds(uint64_t seconds, uint64_t fraction)
{
	return seconds < TIME_NEVER / NS_PER_SECOND / 2 ? seconds * NS_PER_SECOND + fraction :
							  TIME_NEVER;
}

static bool read_timespec(struct task_id thread, uint64_t address, uint64_t *timeout)
{
	struct timespec time;

	if (!address || !capture_exactly(thread.tid, address, &time, sizeof(time)))
		return !address;
	*timeout = nanoseconds(time.tv_sec, time.tv_nsec);
	return true;
}

char *call_file_path(struct task_id thread, const struct call *call)
{
	return text_format("/proc/%u/task/%u/fd/%d", thread.pid, thread.tid,
			   (int)call->arguments[0]);
}

struct statx call_file_type(struct task_id thread, const struct call *call)
{
	AUTO_FREE char *path = call_file_path(thread, call);
	struct statx status;

	if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE, &status))
		status.stx_mode = 0;
	return status;
}

static bool read_socket_timeout(struct task_id thread, const struct call *call, int option,
				uint64_t *timeout)
{
	mode_t mode = call_file_type(thread, call).stx_mode;

	if (!S_ISSOCK(mode))
		return mode;
	AUTO_CLOSE int process = (int)syscall(SYS_pidfd_open, thread.pid, 0);
	AUTO_CLOSE int socket = (int)syscall(SYS_pidfd_getfd, process, (int)call->arguments[0], 0);
	struct timeval time;
	socklen_t size = sizeof(time);

	if (socket < 0 || getsockopt(socket, SOL_SOCKET, option, &time, &size))
		return false;
	if (time.tv_sec || time.tv_usec)
		*timeout = nanoseconds(time.tv_sec, time.tv_usec * NS_PER_US);
	return true;
}

bool call_find_timeout(struct task_id thread, const struct call *call, uint64_t *timeout)
{
	const struct call_kind *kind = call_kind_of(call);

	if (!kind)
		return false;
	uint64_t argument = call->arguments[kind->argument], flags = call->arguments[3];

	switch (kind->restart) {
	case RESTART_MILLISECONDS:
		if ((int)argument >= 0)
			*timeout = (int)argument * NS_PER_MS;
		return true;
	case RESTART_TIMESPEC:
		return read_timespec(thread, argument, timeout);
	case RESTART_RING:
		if (!(flags & RING_HAS_OPTIONS) || flags & RING_ABSOLUTE_OR_REGISTERED)
			return true;
		return capture_exactly(thread.tid, argument + RING_TIMEOUT_OFFSET, &argument,
				       sizeof(argument)) &&
		       read_timespec(thread, argument, timeout);
	case RESTART_RECEIVE:
		return read_socket_timeout(thread, call, SO_RCVTIMEO, timeout);
	case RESTART_SEND:
		return read_socket_timeout(thread, call, SO_SNDTIMEO, timeout);
	default:
		return true;
	}
}

int64_t call_timeout_result(const struct call *call)
{
	return -call_kind_of(call)->timeout_error;
}

bool call_survives_stop(struct task_id thread, const struct call *call, uint64_t doubt)
{
	const struct call_kind *kind = call_kind_of(call);
	uint64_t timeout = TIME_NEVER;

	if (!kind || kind->transfer == TRANSFER_OTHER || kind->restart == RESTART_SEND ||
	    call_socket_flags(kind, call) & MSG_WAITALL)
		return false;
	/* A device may have read half, or have a timeout of its own. */
	if (kind->restart == RESTART_RECEIVE && S_ISCHR(call_file_type(thread, call).stx_mode))
		return false;
	return call_find_timeout(thread, call, &timeout) &&
	       (timeout == TIME_NEVER || doubt <= MAX(BEARABLE_DELAY, timeout / BEARABLE_SHARE));
}

bool call_has_slept(const struct call *call)
{
	const struct call_kind *kind = call_kind_of(call);

	if (call_is_restarting(call->result) || call->result == -EINTR ||
	    call->result == -ETIMEDOUT)
		return true;
	return kind && !kind->transfer && !call->result && call->number != SYS_futex &&
	       call->number != SYS_fcntl;
}

bool call_invites_switch(const struct call *call)
{
	return call->foreign || call->number == SYS_clock_gettime ||
	       call->number == SYS_getrusage || call->number == SYS_times ||
	       call->number == SYS_sched_yield || call->number == SYS_futex;
}
