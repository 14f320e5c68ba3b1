#include "sampling/sources/ptrace/tracing/compat_calls.h"

#include <linux/net.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "sampling/sources/ptrace/tracing/call_numbers.h"

#define OTHER_CALL INT32_MAX /* one that is in no table */

#ifdef __x86_64__
#define NUMBER(i386, arm) (i386)
#else
#define NUMBER(i386, arm) (arm)
#endif

#define SOCKETCALL NUMBER(102, -1)
#define IPC NUMBER(117, -1)
#define IPC_SEMTIMEDOP 4

struct counterpart {
	int own, native;
	bool wide_time;
};

/* A counterpart need only agree in the arguments that are read. */
static const struct counterpart counterparts[] = {
	{ 3, SYS_read },
	{ 4, SYS_write },
	{ 6, SYS_close },
	{ 145, SYS_readv },
	{ 146, SYS_writev },
	{ 180, SYS_pread64 },
	{ 181, SYS_pwrite64 },
	{ NUMBER(333, 361), SYS_preadv },
	{ NUMBER(334, 362), SYS_pwritev },
	{ NUMBER(378, 392), SYS_preadv2 },
	{ NUMBER(379, 393), SYS_pwritev2 },
	{ 239, SYS_sendfile },
	{ 187, SYS_sendfile },
	{ NUMBER(313, 340), SYS_splice },
	{ NUMBER(377, 391), SYS_copy_file_range },
	{ NUMBER(355, 384), SYS_getrandom },
	{ NUMBER(220, 217), SYS_getdents64 },
	{ 141, SYS_getdents64 },
	{ NUMBER(362, 283), SYS_connect },
	{ NUMBER(364, 366), SYS_accept4 },
	{ NUMBER(-1, 285), SYS_accept4 },
	{ NUMBER(369, 290), SYS_sendto },
	{ NUMBER(-1, 289), SYS_sendto },
	{ NUMBER(371, 292), SYS_recvfrom },
	{ NUMBER(-1, 291), SYS_recvfrom },
	{ NUMBER(370, 296), SYS_sendmsg },
	{ NUMBER(372, 297), SYS_recvmsg },
	{ NUMBER(345, 374), SYS_sendmmsg },
	{ NUMBER(337, 365), SYS_recvmmsg },
	{ 417, SYS_recvmmsg, true },
	{ NUMBER(256, 252), SYS_epoll_pwait },
	{ NUMBER(319, 346), SYS_epoll_pwait },
	{ 441, SYS_epoll_pwait2, true },
	{ 177, SYS_rt_sigtimedwait },
	{ 421, SYS_rt_sigtimedwait, true },
	{ NUMBER(-1, 312), SYS_semtimedop },
	{ 420, SYS_semtimedop, true },
	{ NUMBER(247, 245), SYS_io_getevents },
	{ NUMBER(385, 399), SYS_io_pgetevents },
	{ 416, SYS_io_pgetevents, true },
	{ 426, SYS_io_uring_enter, true },
	{ NUMBER(324, 352), SYS_fallocate },
	{ 162, SYS_nanosleep },
	{ NUMBER(267, 265), SYS_clock_nanosleep },
	{ 407, SYS_clock_nanosleep, true },
#ifdef __x86_64__
	{ 168, SYS_poll },
#else
	{ 168, SYS_ppoll },
#endif
	{ 240, SYS_futex },
	{ 422, SYS_futex, true },
	{ 158, SYS_sched_yield },
	{ 43, SYS_times },
	{ 77, SYS_getrusage },
	{ NUMBER(265, 263), SYS_clock_gettime },
	{ 403, SYS_clock_gettime },
};

static const struct socket_call {
	int selector, native, argument_count;
} socket_calls[] = {
	{ SYS_CONNECT, SYS_connect, 3 },   { SYS_ACCEPT, SYS_accept4, 3 },
	{ SYS_ACCEPT4, SYS_accept4, 4 },   { SYS_SEND, SYS_sendto, 4 },
	{ SYS_SENDTO, SYS_sendto, 6 },	   { SYS_RECV, SYS_recvfrom, 4 },
	{ SYS_RECVFROM, SYS_recvfrom, 6 }, { SYS_SENDMSG, SYS_sendmsg, 3 },
	{ SYS_RECVMSG, SYS_recvmsg, 3 },   { SYS_SENDMMSG, SYS_sendmmsg, 4 },
	{ SYS_RECVMMSG, SYS_recvmmsg, 5 },
};

bool compat_read_words(uint32_t tid, bool narrow, uint64_t address, uint64_t *words, size_t count)
{
	uint32_t word;

	if (!capture_exactly(tid, address, words, count * (narrow ? sizeof(word) : sizeof(*words))))
		return false;
	/* From the last, so that none is overwritten before it has been widened. */
	while (narrow && count--) {
		memcpy(&word, (char *)words + count * sizeof(word), sizeof(word));
		words[count] = word;
	}
	return true;
}

bool compat_write_words(uint32_t tid, bool narrow, uint64_t address, const uint64_t *words,
			size_t count)
{
	for (size_t i = 0; i < count; i += narrow ? 2 : 1, address += sizeof(*words)) {
		uint64_t value = narrow ? (uint32_t)words[i] | words[i + 1] << 32 : words[i];

		if (ptrace(PTRACE_POKEDATA, tid, address, value))
			return false;
	}
	return true;
}

static void unpack_socket_call(uint32_t tid, struct call *call)
{
	uint64_t arguments[CALL_ARGUMENTS] = { 0 };

	array_for_each(row, socket_calls) {
		if (row->selector == (int)call->arguments[0] &&
		    compat_read_words(tid, true, call->arguments[1], arguments,
				      row->argument_count)) {
			call->number = row->native;
			memcpy(call->arguments, arguments, sizeof(arguments));
			return;
		}
	}
}

void compat_call_translate(uint32_t tid, struct call *call)
{
	if (call->own_number < 0)
		return;
	call->number = OTHER_CALL;
	call->narrow_time = true;
	array_for_each(row, counterparts) {
		if (row->own == call->own_number) {
			call->number = row->native;
			call->narrow_time = !row->wide_time;
		}
	}
	if (call->own_number == SOCKETCALL) {
		unpack_socket_call(tid, call);
	} else if (call->own_number == IPC && (uint16_t)call->arguments[0] == IPC_SEMTIMEDOP) {
		call->number = SYS_semtimedop;
		call->arguments[3] = call->arguments[5];
	}
}

bool compat_call_is_multiplexed(const struct call *call)
{
	return call->foreign && (call->own_number == SOCKETCALL || call->own_number == IPC);
}
