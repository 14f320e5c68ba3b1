#include "sampling/sources/ptrace/tracing/pieces.h"

#include <sys/socket.h>

#include "sampling/sources/ptrace/tracing/call_kind.h"
#include "sampling/sources/ptrace/tracing/open_files.h"
#include "sampling/sources/ptrace/tracing/sandbox.h"

/* The count of bytes that a read or a write goes on to, if the program has asked for so many. */
static uint64_t goal_of(struct task_id thread, const struct call *call)
{
	int fd = call_socket(call);

	if (call_sends(call) || call_socket_flags(call) & MSG_WAITALL ||
	    open_file_kind(thread, fd) == FILE_ENDLESS)
		return MOST_IN_ONE_CALL;
	return open_file_least_read(thread, fd);
}

/* Gives a rest the flags that it needs. Returns false if a sandbox may forbid them. */
static bool adapt_flags(struct task_id thread, struct rest *rest)
{
	uint64_t own = call_socket_flags(&rest->call), needed = own;

	if (call_sends(&rest->call))
		needed &= ~MSG_FASTOPEN;
	else if (rest->probes)
		needed |= MSG_PEEK;
	if (!call_kind_of(&rest->call)->argument || sandbox_confines(thread))
		return needed == own;
	rest->call.arguments[call_kind_of(&rest->call)->argument] =
		call_sends(&rest->call) ? needed | MSG_NOSIGNAL : needed;
	return true;
}

/*
 * A peek has taken nothing, so it is made again whole. Only on TCP does it wait for more, and only
 * the socket can tell whether a peek that got no further has ended by itself.
 */
static bool repeat_peek(struct task_id thread, struct rest *rest)
{
	int fd = call_socket(&rest->call);

	rest->kind = REST_WHOLE;
	return open_file_protocol(thread, fd) == PROTOCOL_TCP && open_file_flows(thread, fd) &&
	       open_file_option(thread, fd, SO_PEEK_OFF, -1) < 0;
}

bool pieces_rest_of_one(struct task_id thread, struct piece piece, uint64_t done, struct rest *rest)
{
	struct call *call = &rest->call;
	enum transfer transfer = call_kind_of(call)->transfer;
	uint64_t goal = goal_of(thread, call);

	if (done >= goal)
		return false;
	if (!call_sends(call) && call_socket_flags(call) & MSG_PEEK)
		return repeat_peek(thread, rest);
	if (!adapt_flags(thread, rest))
		return false;
	piece.size = MIN(piece.size, goal - done);
	piece.size = MIN(piece.size, rest->plain_bytes ?: piece.size);
	if (transfer == TRANSFER_BUFFER) {
		call->arguments[1] = piece.address;
		call->arguments[2] = piece.size;
		return true;
	}
	call->arguments[1] = rest->scratch;
	if (transfer != TRANSFER_MESSAGE)
		call->arguments[2] = 1;
	return transfer == TRANSFER_VECTOR ?
		       messages_write_list(thread, call, rest->scratch, piece) :
		       messages_write_header(thread, call, rest->scratch, piece);
}

/* The program's list cannot be changed, so its pieces are moved one by one. */
bool pieces_rest_of_list(struct task_id thread, struct message message, uint64_t done,
			 struct rest *rest)
{
	struct piece piece;

	return messages_next_piece(thread, &rest->call, message, done, &piece) &&
	       pieces_rest_of_one(thread, piece, done, rest);
}

/*
 * Descriptors end a message on a Unix socket. A rest must not take any, because the kernel has
 * overwritten the size of the program's room for them. So it takes only what a probe has seen.
 */
bool pieces_rest_of_message(struct task_id thread, uint64_t header, uint64_t done,
			    struct rest *rest)
{
	const struct call *call = &rest->call;
	int fd = call_socket(call);
	struct message message;

	if (!messages_read(thread, call, header, &message))
		return false;
	if (!call_sends(call) && message.control &&
	    open_file_protocol(thread, fd) != PROTOCOL_TCP) {
		if (message.control_size || message.flags & MSG_CTRUNC ||
		    open_file_option(thread, fd, SO_PEEK_OFF, -1) >= 0)
			return false;
		rest->probes = !rest->plain_bytes;
	}
	return pieces_rest_of_list(thread, message, done, rest);
}
