#include "sampling/sources/ptrace/tracing/transfers.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "base/clock.h"
#include "sampling/sources/ptrace/tracing/call_kind.h"
#include "sampling/sources/ptrace/tracing/compat_calls.h"
#include "sampling/sources/ptrace/tracing/io_rings.h"
#include "sampling/sources/ptrace/tracing/messages.h"
#include "sampling/sources/ptrace/tracing/open_files.h"

#define MOST_IN_ONE_CALL 0x7ffff000 /* MAX_RW_COUNT */
#define MOST_MESSAGES_SENT 1024
#define EVENT_SIZE 32 /* of struct io_event */

static bool sends(const struct call *call)
{
	return call_kind_of(call)->restart == RESTART_SEND;
}

static bool socket_flags_allow_rest(const struct call_kind *kind, const struct call *call)
{
	uint64_t flags = call_socket_flags(kind, call);

	/* A rest would peek at the same bytes again, or be told of as a send of its own. */
	if (flags & (MSG_DONTWAIT | MSG_PEEK | MSG_OOB | MSG_ZEROCOPY | MSG_ERRQUEUE))
		return false;
	if (kind->restart != RESTART_RECEIVE || !kind->argument)
		return true;
	return kind->transfer == TRANSFER_MESSAGES ? !(flags & MSG_WAITFORONE) :
						     flags & MSG_WAITALL;
}

bool transfer_may_be_partial(const struct call *call)
{
	const struct call_kind *kind = call->result >= 0 ? call_kind_of(call) : NULL;
	uint64_t done = call->result;

	if (kind && kind->transfer == TRANSFER_RING)
		return io_ring_has_waited(call);
	if (!kind || !done || !socket_flags_allow_rest(kind, call))
		return false;
	switch (kind->transfer) {
	case TRANSFER_NONE:
	case TRANSFER_OTHER:
		return false;
	case TRANSFER_BUFFER:
		return done < call->arguments[2];
	case TRANSFER_RANDOM:
	case TRANSFER_EVENTS:
		return done < call->arguments[1];
	default:
		return true;
	}
}

static bool read_or_write_runs_to_end(struct task_id thread, const struct call *call)
{
	const struct call_kind *kind = call_kind_of(call);
	int fd = (int)call->arguments[0];
	enum file_kind file = open_file_kind(thread, fd);

	if (file == FILE_ENDLESS)
		return true;
	if (!sends(call))
		return kind->argument && open_file_protocol(thread, fd) != PROTOCOL_OTHER &&
		       open_file_blocks(thread, fd);
	if (call->number == SYS_pwritev2 && call->arguments[5] & RWF_NOWAIT)
		return false;
	/* A terminal looks for signals as it goes. The others do so only when they have to wait. */
	return file == FILE_TERMINAL ||
	       ((file == FILE_PIPE || file == FILE_SOCKET) && open_file_blocks(thread, fd));
}

/* Into a pipe, only what fits is moved, in one step that just the endless devices break off. */
static bool splice_runs_to_end(struct task_id thread, int input, int output)
{
	enum file_kind file = open_file_kind(thread, output);

	if (file == FILE_PIPE)
		return open_file_kind(thread, input) == FILE_ENDLESS;
	return file != FILE_UNKNOWN;
}

bool transfer_runs_to_end(struct task_id thread, const struct call *call)
{
	const uint64_t *arguments = call->arguments;

	switch (call_kind_of(call)->transfer) {
	case TRANSFER_BUFFER:
	case TRANSFER_VECTOR:
	case TRANSFER_MESSAGE:
		return read_or_write_runs_to_end(thread, call);
	case TRANSFER_MESSAGES:
		return open_file_blocks(thread, (int)arguments[0]);
	case TRANSFER_FILE:
		return splice_runs_to_end(thread, (int)arguments[1], (int)arguments[0]);
	case TRANSFER_SPLICE:
		return splice_runs_to_end(thread, (int)arguments[0], (int)arguments[2]);
	default:
		return true;
	}
}

/* Takes what is done off a size, of which the kernel moves no more than its limit. */
static bool skip_count(uint64_t *size, uint64_t done)
{
	uint64_t whole = MIN(*size, MOST_IN_ONE_CALL);

	*size = whole - MIN(done, whole);
	return *size;
}

static bool skip_bytes(uint64_t *address, uint64_t *size, uint64_t done)
{
	*address += done;
	return skip_count(size, done);
}

/* The program's list cannot be changed, so its pieces are moved one by one. */
static bool rest_of_pieces(struct task_id thread, struct message message, uint64_t done,
			   struct call *rest)
{
	struct piece piece;

	if (done >= MOST_IN_ONE_CALL || !messages_next_piece(thread, rest, message, done, &piece))
		return false;
	rest->arguments[1] = piece.address;
	rest->arguments[2] = MIN(piece.size, MOST_IN_ONE_CALL - done);
	return true;
}

static uint64_t flags_of_rest(const struct call *call)
{
	uint64_t flags = call_socket_flags(call_kind_of(call), call);

	return sends(call) ? (flags & ~MSG_FASTOPEN) | MSG_NOSIGNAL : flags;
}

static bool rest_of_message(struct task_id thread, const struct call *call, uint64_t header,
			    uint64_t done, struct call *rest)
{
	struct message message;

	if (!messages_read(thread, call, header, &message))
		return false;
	/* Descriptors end a message by themselves, and a rest would have no room for any. */
	if (!sends(call) && message.control &&
	    open_file_protocol(thread, call_socket(call)) != PROTOCOL_TCP)
		return false;
	compat_call_renumber(rest, sends(call) ? SYS_sendto : SYS_recvfrom);
	rest->arguments[3] = flags_of_rest(call);
	rest->arguments[4] = rest->arguments[5] = 0;
	return rest_of_pieces(thread, message, done, rest);
}

/* On a stream, the last message that was counted may itself be half done. */
static bool rest_of_messages(struct task_id thread, const struct call *call, struct call *rest)
{
	uint64_t done = call->result, count = (uint32_t)call->arguments[2], time_left = TIME_NEVER;
	uint32_t length;

	if ((sends(call) || call->arguments[3] & MSG_WAITALL) &&
	    open_file_protocol(thread, call_socket(call)) != PROTOCOL_OTHER &&
	    capture_exactly(thread.tid, messages_length_field(call, done - 1), &length,
			    sizeof(length)) &&
	    rest_of_message(thread, call, messages_entry(call, done - 1), length, rest))
		return true;
	if (sends(call))
		count = MIN(count, MOST_MESSAGES_SENT);
	else
		call_read_timespec(thread, call, call->arguments[4], &time_left);
	*rest = *call;
	compat_call_renumber(rest, (int)call->number);
	rest->arguments[1] = messages_entry(call, done);
	rest->arguments[2] = count - done;
	return done < count && time_left;
}

/* sendfile would wait for room in a pipe that it has just filled, which splice need not. */
static bool rest_of_sendfile(struct task_id thread, const struct call *call, struct call *rest)
{
	uint64_t output = call->arguments[0], input = call->arguments[1];

	if (!skip_count(&rest->arguments[3], call->result))
		return false;
	if (open_file_kind(thread, (int)output) != FILE_PIPE)
		return true;
	uint64_t arguments[] = { input, 0, output, 0, rest->arguments[3], SPLICE_F_NONBLOCK };

	compat_call_renumber(rest, SYS_splice);
	memcpy(rest->arguments, arguments, sizeof(arguments));
	return true;
}

bool transfer_find_rest(struct task_id thread, const struct call *call, struct call *rest)
{
	const struct call_kind *kind = call_kind_of(call);
	uint64_t *arguments = rest->arguments, done = call->result;

	*rest = *call;
	compat_call_renumber(rest, (int)call->number);
	switch (kind->transfer) {
	case TRANSFER_BUFFER:
		if (kind->argument)
			arguments[kind->argument] = flags_of_rest(call);
		return skip_bytes(&arguments[1], &arguments[2], done);
	case TRANSFER_DIRECTORY:
		return skip_bytes(&arguments[1], &arguments[2], done);
	case TRANSFER_RANDOM:
		return skip_bytes(&arguments[0], &arguments[1], done);
	case TRANSFER_VECTOR:
		compat_call_renumber(rest, sends(call) ? SYS_write : SYS_read);
		return rest_of_pieces(thread, (struct message){ arguments[1], arguments[2] }, done,
				      rest);
	case TRANSFER_MESSAGE:
		return rest_of_message(thread, call, arguments[1], done, rest);
	case TRANSFER_MESSAGES:
		return rest_of_messages(thread, call, rest);
	case TRANSFER_FILE:
		return rest_of_sendfile(thread, call, rest);
	case TRANSFER_SPLICE:
		/* Once it has moved anything, it does not wait for its pipe. */
		arguments[5] |= SPLICE_F_NONBLOCK;
		return skip_count(&arguments[4], done);
	case TRANSFER_COPY:
		return skip_count(&arguments[4], done);
	case TRANSFER_EVENTS:
		arguments[3] += done * EVENT_SIZE;
		return skip_count(&arguments[1], done) && skip_count(&arguments[2], done);
	case TRANSFER_RING:
		arguments[1] = 0;
		return io_ring_would_wait_on(thread, call);
	default:
		return false;
	}
}

bool transfer_add(struct task_id thread, struct call *call, const struct call *rest)
{
	enum transfer transfer = call_kind_of(call)->transfer;

	/* A wait for one completion succeeds only when it has it. */
	if (transfer == TRANSFER_RING)
		return (uint32_t)call->arguments[2] > 1;
	if (transfer == TRANSFER_MESSAGES && rest->number != call->number)
		messages_add_length(thread, call, call->result - 1, rest->result);
	else
		call->result += rest->result;
	return rest->result > 0;
}

bool transfer_renews_timeout(struct task_id thread, const struct call *call)
{
	switch (call_kind_of(call)->transfer) {
	case TRANSFER_MESSAGES:
	case TRANSFER_FILE:
	case TRANSFER_SPLICE:
		return true;
	default:
		return sends(call) && open_file_protocol(thread, call_socket(call)) != PROTOCOL_TCP;
	}
}

int transfer_stray_signal(struct task_id thread, const struct call *call, int error)
{
	if (error == EFBIG && call->number == SYS_copy_file_range)
		return SIGXFSZ;
	if (error == EPIPE && open_file_kind(thread, call_socket(call)) == FILE_SOCKET)
		return SIGPIPE;
	return 0;
}

bool transfer_leaves_error(struct task_id thread, const struct call *call, int error)
{
	return (error == ECONNRESET || error == ETIMEDOUT || error == EHOSTUNREACH ||
		error == ENETUNREACH || error == ECONNABORTED) &&
	       open_file_protocol(thread, call_socket(call)) == PROTOCOL_TCP;
}

bool transfer_uses_socket(const struct call *call, int fd)
{
	const struct call_kind *kind = call_kind_of(call);

	return kind && (kind->restart == RESTART_RECEIVE || kind->restart == RESTART_SEND) &&
	       call_socket(call) == fd;
}
