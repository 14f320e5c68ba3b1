#include "sampling/sources/ptrace/tracing/transfers.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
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
#include "sampling/sources/ptrace/tracing/pieces.h"
#include "sampling/sources/ptrace/tracing/sandbox.h"

#define MOST_MESSAGES_SENT 1024
#define EVENT_SIZE 32 /* of struct io_event */
#define RED_ZONE 128  /* below the stack pointer, which a function may use */
#define STACK_ALIGNMENT 16
#define PACKED_SIZE (CALL_ARGUMENTS * sizeof(uint32_t))

static bool socket_flags_allow_rest(const struct call_kind *kind, const struct call *call)
{
	uint64_t flags = call_socket_flags(call);

	/* The rest of a send without a copy would be told of as a send of its own. */
	if (flags & (MSG_DONTWAIT | MSG_OOB | MSG_ZEROCOPY | MSG_ERRQUEUE))
		return false;
	return call_sends(call) || kind->transfer != TRANSFER_MESSAGES ||
	       !(flags & (MSG_WAITFORONE | MSG_PEEK));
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
	int fd = (int)call->arguments[0];
	enum file_kind file = open_file_kind(thread, fd);

	if (file == FILE_ENDLESS)
		return true;
	if ((call->number == SYS_pwritev2 || call->number == SYS_preadv2) &&
	    call->arguments[5] & RWF_NOWAIT)
		return false;
	if (!call_sends(call))
		return (file == FILE_TERMINAL ||
			open_file_protocol(thread, fd) != PROTOCOL_OTHER) &&
		       open_file_blocks(thread, fd);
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

/* On a stream, the last message that was counted may itself be half done. */
static bool rest_of_messages(struct task_id thread, const struct call *call, struct rest *rest)
{
	uint64_t done = call->result, count = (uint32_t)call->arguments[2], time_left = TIME_NEVER;
	uint64_t last = messages_entry(call, done - 1);
	struct rest of_entry = *rest;

	of_entry.kind = REST_OF_ENTRY;
	if (open_file_protocol(thread, call_socket(call)) != PROTOCOL_OTHER &&
	    pieces_rest_of_message(thread, last, messages_read_length(thread, call, last),
				   &of_entry)) {
		*rest = of_entry;
		return true;
	}
	if (call_sends(call))
		count = MIN(count, MOST_MESSAGES_SENT);
	else
		call_read_timespec(thread, call, call->arguments[4], &time_left);
	rest->call.arguments[1] = messages_entry(call, done);
	rest->call.arguments[2] = count - done;
	return done < count && time_left;
}

/* Once it has moved anything, sendfile does not wait for room in a pipe. */
static bool rest_of_sendfile(struct task_id thread, struct call *rest, uint64_t done)
{
	int output = (int)rest->arguments[0];

	return skip_count(&rest->arguments[3], done) &&
	       (open_file_kind(thread, output) != FILE_PIPE ||
		open_file_pipe_is_ready(thread, output, POLLOUT));
}

/* Nor does splice wait for its pipe, whichever end that is. */
static bool rest_of_splice(struct task_id thread, struct call *rest, uint64_t done)
{
	int input = (int)rest->arguments[0], output = (int)rest->arguments[2];

	if (!skip_count(&rest->arguments[4], done))
		return false;
	if (!sandbox_confines(thread))
		rest->arguments[5] |= SPLICE_F_NONBLOCK;
	if (rest->arguments[5] & SPLICE_F_NONBLOCK)
		return true;
	return open_file_kind(thread, output) == FILE_PIPE ?
		       open_file_pipe_is_ready(thread, output, POLLOUT) :
		       open_file_pipe_is_ready(thread, input, POLLIN);
}

static bool find_arguments(struct task_id thread, const struct call *call, struct rest *rest)
{
	uint64_t *arguments = rest->call.arguments, done = call->result;
	struct piece piece = { arguments[1], arguments[2] };

	switch (call_kind_of(call)->transfer) {
	case TRANSFER_BUFFER:
		return skip_bytes(&piece.address, &piece.size, done) &&
		       pieces_rest_of_one(thread, piece, done, rest);
	case TRANSFER_DIRECTORY:
		return skip_bytes(&arguments[1], &arguments[2], done);
	case TRANSFER_RANDOM:
		return skip_bytes(&arguments[0], &arguments[1], done);
	case TRANSFER_VECTOR:
		return pieces_rest_of_list(thread, (struct message){ arguments[1], arguments[2] },
					   done, rest);
	case TRANSFER_MESSAGE:
		return pieces_rest_of_message(thread, arguments[1], done, rest);
	case TRANSFER_MESSAGES:
		return rest_of_messages(thread, call, rest);
	case TRANSFER_FILE:
		return rest_of_sendfile(thread, &rest->call, done);
	case TRANSFER_SPLICE:
		return rest_of_splice(thread, &rest->call, done);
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

struct rest transfer_prepare_rest(uint64_t sp)
{
	uint64_t start = sp - RED_ZONE - MESSAGES_MOST_WRITTEN - PACKED_SIZE;

	return (struct rest){ .scratch = start - start % STACK_ALIGNMENT };
}

bool transfer_find_rest(struct task_id thread, const struct call *call, struct rest *rest)
{
	*rest = (struct rest){ *call, .scratch = rest->scratch, .plain_bytes = rest->plain_bytes };
	if (!find_arguments(thread, call, rest))
		return false;
	if (!compat_call_is_multiplexed(call))
		return true;
	rest->packed = rest->scratch + MESSAGES_MOST_WRITTEN;
	return compat_write_words(thread.tid, true, rest->packed, rest->call.arguments,
				  CALL_ARGUMENTS);
}

bool transfer_add(struct task_id thread, struct call *call, struct rest *rest)
{
	uint64_t moved = rest->call.result;
	struct message seen;

	/* A wait for one completion succeeds only when it has it. */
	if (call_kind_of(call)->transfer == TRANSFER_RING)
		return (uint32_t)call->arguments[2] > 1;
	if (moved && rest->kind == REST_OF_ENTRY)
		moved = messages_read_length(thread, call, rest->scratch);
	if (rest->probes) {
		rest->plain_bytes = moved;
		return moved && messages_read(thread, call, rest->scratch, &seen) &&
		       !(seen.flags & MSG_CTRUNC);
	}
	rest->plain_bytes -= MIN(moved, rest->plain_bytes);
	if (rest->kind == REST_OF_ENTRY)
		messages_add_length(thread, call, call->result - 1, moved);
	else if (rest->kind == REST_WHOLE)
		call->result = (int64_t)moved;
	else
		call->result += (int64_t)moved;
	return moved;
}

bool transfer_renews_timeout(struct task_id thread, const struct call *call)
{
	switch (call_kind_of(call)->transfer) {
	case TRANSFER_MESSAGES:
	case TRANSFER_FILE:
	case TRANSFER_SPLICE:
		return true;
	default:
		return call_sends(call) &&
		       open_file_protocol(thread, call_socket(call)) != PROTOCOL_TCP;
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
