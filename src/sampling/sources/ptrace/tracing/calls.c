#include "sampling/sources/ptrace/tracing/calls.h"

#include <errno.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "sampling/sources/ptrace/tracing/call_kind.h"
#include "sampling/sources/ptrace/tracing/compat_calls.h"
#include "sampling/sources/ptrace/tracing/io_rings.h"
#include "sampling/sources/ptrace/tracing/open_files.h"
#include "sampling/sources/ptrace/tracing/processor.h"
#include "sampling/sources/ptrace/tracing/sandbox.h"
#include "sampling/sources/ptrace/tracing/sleeps.h"

/* The kernel's own results, from ERESTARTSYS to ERESTART_RESTARTBLOCK. */
#define FIRST_RESTART 512
#define LAST_RESTART 516
/* By how much a timeout may end late for the sake of a stack: this, or one part in so many. */
#define BEARABLE_DELAY (20 * NS_PER_MS)
#define BEARABLE_SHARE 50

/*
 * A call that is not here is made again after EINTR, and is otherwise left alone. Only a fatal
 * signal cuts short tee, vmsplice, process_vm_readv, and the reading and writing of a local file.
 */
static const struct call_kind kinds[] = {
#ifdef __x86_64__
	{ SYS_epoll_wait, RESTART_MILLISECONDS, 3 },
	{ SYS_poll },
	{ SYS_select },
	{ SYS_pause },
	{ SYS_getdents, RESTART_ANEW, 0, 0, TRANSFER_DIRECTORY },
#endif
	{ SYS_epoll_pwait, RESTART_MILLISECONDS, 3 },
	{ SYS_epoll_pwait2, RESTART_TIMESPEC, 3 },
	{ SYS_rt_sigtimedwait, RESTART_TIMESPEC, 2, EAGAIN },
	{ SYS_semop, RESTART_ANEW },
	{ SYS_semtimedop, RESTART_TIMESPEC, 3, EAGAIN },
	{ SYS_io_getevents, RESTART_TIMESPEC, 4, 0, TRANSFER_EVENTS },
	{ SYS_io_pgetevents, RESTART_TIMESPEC, 4, 0, TRANSFER_EVENTS },
	{ SYS_io_uring_enter, RESTART_RING, 4, ETIME, TRANSFER_RING },
	{ SYS_accept, RESTART_RECEIVE, 0, EAGAIN },
	{ SYS_accept4, RESTART_RECEIVE, 0, EAGAIN },
	{ SYS_read, RESTART_RECEIVE, 0, EAGAIN, TRANSFER_BUFFER },
	{ SYS_pread64, RESTART_RECEIVE, 0, EAGAIN, TRANSFER_BUFFER },
	{ SYS_readv, RESTART_RECEIVE, 0, EAGAIN, TRANSFER_VECTOR },
	{ SYS_preadv, RESTART_RECEIVE, 0, EAGAIN, TRANSFER_VECTOR },
	{ SYS_preadv2, RESTART_RECEIVE, 0, EAGAIN, TRANSFER_VECTOR },
	{ SYS_recvfrom, RESTART_RECEIVE, 3, EAGAIN, TRANSFER_BUFFER },
	{ SYS_recvmsg, RESTART_RECEIVE, 2, EAGAIN, TRANSFER_MESSAGE },
	{ SYS_recvmmsg, RESTART_RECEIVE, 3, EAGAIN, TRANSFER_MESSAGES },
	{ SYS_connect, RESTART_SEND, 0, EINPROGRESS, TRANSFER_OTHER },
	{ SYS_write, RESTART_SEND, 0, EAGAIN, TRANSFER_BUFFER },
	{ SYS_pwrite64, RESTART_SEND, 0, EAGAIN, TRANSFER_BUFFER },
	{ SYS_writev, RESTART_SEND, 0, EAGAIN, TRANSFER_VECTOR },
	{ SYS_pwritev, RESTART_SEND, 0, EAGAIN, TRANSFER_VECTOR },
	{ SYS_pwritev2, RESTART_SEND, 0, EAGAIN, TRANSFER_VECTOR },
	{ SYS_sendto, RESTART_SEND, 3, EAGAIN, TRANSFER_BUFFER },
	{ SYS_sendmsg, RESTART_SEND, 2, EAGAIN, TRANSFER_MESSAGE },
	{ SYS_sendmmsg, RESTART_SEND, 3, EAGAIN, TRANSFER_MESSAGES },
	{ SYS_sendfile, RESTART_SEND, 0, EAGAIN, TRANSFER_FILE },
	{ SYS_splice, RESTART_SEND, 0, EAGAIN, TRANSFER_SPLICE },
	{ SYS_copy_file_range, RESTART_ANEW, 0, 0, TRANSFER_COPY },
	{ SYS_getrandom, RESTART_ANEW, 0, 0, TRANSFER_RANDOM },
	{ SYS_getdents64, RESTART_ANEW, 0, 0, TRANSFER_DIRECTORY },
	{ SYS_futex, RESTART_BY_KERNEL, 0, ETIMEDOUT },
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
		if (kind->number == call->number)
			return kind;
	return NULL;
}

bool call_sends(const struct call *call)
{
	return call_kind_of(call)->restart == RESTART_SEND;
}

uint64_t call_socket_flags(const struct call *call)
{
	const struct call_kind *kind = call_kind_of(call);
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

	/* A close that fails with EINTR has closed its descriptor all the same. */
	if (!kind)
		return call->number >= 0 && call->number != SYS_close;
	return kind->restart != RESTART_BY_KERNEL;
}

bool call_must_be_repeated(const struct call *call)
{
	/* The kernel would restart this one, but with its whole timeout. */
	if (call->number == SYS_io_pgetevents && call_is_restarting(call->result))
		return true;
	if (sleep_awaits_restart_call(call))
		return true;
	return call->result == -EINTR && call_can_be_repeated(call);
}

bool call_closes(const struct call *call, int fd)
{
	return call->number == SYS_close && (int)call->arguments[0] == fd;
}

int call_socket(const struct call *call)
{
	return (int)call->arguments[call->number == SYS_splice ? 2 : 0];
}

static uint64_t nanoseconds(uint64_t seconds, uint64_t fraction)
{
	return seconds < TIME_NEVER / NS_PER_SECOND / 2 ? seconds * NS_PER_SECOND + fraction :
							  TIME_NEVER;
}

bool call_read_timespec(struct task_id thread, const struct call *call, uint64_t address,
			uint64_t *time)
{
	uint64_t fields[2];

	if (!address ||
	    !compat_read_words(thread.tid, call->narrow_time, address, fields, ARRAY_SIZE(fields)))
		return !address;
	/* A 32-bit program's wide timespec has padding above its nanoseconds. */
	*time = nanoseconds(fields[0], (uint32_t)fields[1]);
	return true;
}

static bool read_socket_timeout(struct task_id thread, int fd, int option, uint64_t *timeout)
{
	struct timeval time;

	if (!open_file_timeout(thread, fd, option, &time))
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
	if (sleep_uses_restart_call(call))
		return sleep_find_timeout(thread, call, timeout);
	uint64_t argument = call->arguments[kind->argument];

	switch (kind->restart) {
	case RESTART_MILLISECONDS:
		if ((int)argument >= 0)
			*timeout = (int)argument * NS_PER_MS;
		return true;
	case RESTART_TIMESPEC:
		return call_read_timespec(thread, call, argument, timeout);
	case RESTART_RING:
		return io_ring_find_timeout(thread, call, timeout);
	case RESTART_RECEIVE:
		return read_socket_timeout(thread, call_socket(call), SO_RCVTIMEO, timeout);
	case RESTART_SEND:
		if (call->number == SYS_splice &&
		    open_file_kind(thread, (int)call->arguments[0]) == FILE_SOCKET)
			return read_socket_timeout(thread, (int)call->arguments[0], SO_RCVTIMEO,
						   timeout);
		return read_socket_timeout(thread, call_socket(call), SO_SNDTIMEO, timeout);
	default:
		return true;
	}
}

int64_t call_timeout_result(const struct call *call)
{
	return -call_kind_of(call)->timeout_error;
}

static bool may_be_half_done(struct task_id thread, const struct call_kind *kind,
			     const struct call *call)
{
	if (kind->restart != RESTART_RECEIVE)
		return kind->transfer != TRANSFER_NONE;
	enum file_kind file = open_file_kind(thread, call_socket(call));

	/* A device or a remote file may have read half, or have a timeout of its own. */
	return kind->transfer == TRANSFER_MESSAGES || call_socket_flags(call) & MSG_WAITALL ||
	       file == FILE_TERMINAL || file == FILE_ENDLESS || file == FILE_DEVICE ||
	       call->number == SYS_pread64 || call->number == SYS_preadv;
}

bool call_survives_stop(struct task_id thread, const struct call *call, uint64_t doubt)
{
	const struct call_kind *kind = call_kind_of(call);
	uint64_t timeout = TIME_NEVER;

	if (call->foreign || !kind || may_be_half_done(thread, kind, call))
		return false;
	if (sleep_uses_restart_call(call)) {
		if (!sandbox_confines(thread))
			return true;
		if (!PROCESSOR_TELLS_CALLS)
			return false;
		/* Nearly every sandbox proves at the stop to let the kernel resume it. */
		if (sandbox_is_readable())
			return true;
	}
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
	return call->number == SYS_clock_gettime || call->number == SYS_getrusage ||
	       call->number == SYS_times || call->number == SYS_sched_yield ||
	       call->number == SYS_futex;
}
