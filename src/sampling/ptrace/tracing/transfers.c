/* The calls that move bytes, and how the rest of one is made up. */
#include <fcntl.h>
#include <linux/major.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

#include "base/file.h"
#include "sampling/ptrace/tracing/call_kind.h"
#include "sampling/ptrace/tracing/calls.h"

#define MOST_IN_ONE_CALL 0x7ffff000 /* MAX_RW_COUNT */
#define MOST_PIECES 1024
/* The devices that never end: /dev/zero, full, random and urandom. */
#define ZERO_MINOR 5
#define URANDOM_MINOR 9

bool call_may_be_partial(const struct call *call)
{
	const struct call_kind *kind = call->result > 0 ? call_kind_of(call) : NULL;

	if (!kind || kind->transfer <= TRANSFER_OTHER)
		return false;
	uint64_t flags = call_socket_flags(kind, call);

	if (flags & (MSG_DONTWAIT | MSG_PEEK | MSG_OOB | MSG_FASTOPEN | MSG_ZEROCOPY) ||
	    (kind->restart == RESTART_RECEIVE && kind->argument && !(flags & MSG_WAITALL)))
		return false;
	return kind->transfer != TRANSFER_BUFFER || (uint64_t)call->result < call->arguments[2];
}

static bool blocks(struct task_id thread, const struct call *call)
{
	AUTO_FREE char *text = file_read_text("/proc/%u/task/%u/fdinfo/%d", thread.pid, thread.tid,
					      (int)call->arguments[0]);
	const char *flags = text ? strstr(text, "flags:") : NULL;

	return flags && !(strtoul(flags + strlen("flags:"), NULL, 8) & O_NONBLOCK);
}

static bool is_stream_socket(struct task_id thread, const struct call *call)
{
	AUTO_FREE char *path = call_file_path(thread, call);
	char protocol[32] = "";

	getxattr(path, "system.sockprotoname", protocol, sizeof(protocol) - 1);
	return strstr(protocol, "TCP") || !strcmp(protocol, "UNIX-STREAM");
}

static bool is_terminal(const struct statx *file)
{
	unsigned int major = file->stx_rdev_major;

	return S_ISCHR(file->stx_mode) &&
	       (major == TTY_MAJOR || major == TTYAUX_MAJOR ||
		(major >= UNIX98_PTY_SLAVE_MAJOR &&
		 major < UNIX98_PTY_SLAVE_MAJOR + UNIX98_PTY_MAJOR_COUNT));
}

bool call_moves_all(struct task_id thread, const struct call *call)
{
	const struct call_kind *kind = call_kind_of(call);

	if (kind->transfer == TRANSFER_RANDOM)
		return true;
	struct statx file = call_file_type(thread, call);

	if (S_ISCHR(file.stx_mode) && file.stx_rdev_major == MEM_MAJOR)
		return file.stx_rdev_minor >= ZERO_MINOR && file.stx_rdev_minor <= URANDOM_MINOR;
	if (kind->restart == RESTART_RECEIVE)
		return kind->argument && is_stream_socket(thread, call) && blocks(thread, call);
	/* Into a pipe, sendfile moves only what fits. */
	if (kind->transfer == TRANSFER_FILE)
		return (S_ISSOCK(file.stx_mode) || S_ISREG(file.stx_mode)) && blocks(thread, call);
	return (S_ISFIFO(file.stx_mode) || S_ISSOCK(file.stx_mode) || is_terminal(&file)) &&
	       blocks(thread, call);
}

/* The program's list cannot be changed, so its pieces are moved one by one. */
static bool find_piece(struct task_id thread, uint64_t list, uint64_t count, uint64_t done,
		       struct call *rest)
{
	struct iovec pieces[MOST_PIECES];

	if (count > MOST_PIECES ||
	    !capture_exactly(thread.tid, list, pieces, count * sizeof(*pieces)))
		return false;
	for (size_t i = 0; i < count; done -= pieces[i++].iov_len) {
		if (done < pieces[i].iov_len) {
			rest->arguments[1] = (uint64_t)pieces[i].iov_base + done;
			rest->arguments[2] = pieces[i].iov_len - done;
			return true;
		}
	}
	return false;
}

static bool skip_bytes(uint64_t *address, uint64_t *size, uint64_t done)
{
	if (done >= *size)
		return false;
	*address += done;
	*size -= done;
	return true;
}

bool call_find_rest(struct task_id thread, const struct call *call, uint64_t done,
		    struct call *rest)
{
	const struct call_kind *kind = call_kind_of(call);
	bool sends = kind->restart == RESTART_SEND;
	uint64_t *arguments = rest->arguments, unused = 0;
	struct msghdr header;

	*rest = *call;
	if (done >= MOST_IN_ONE_CALL)
		return false;
	switch (kind->transfer) {
	case TRANSFER_BUFFER:
		return skip_bytes(&arguments[1], &arguments[2], done);
	case TRANSFER_RANDOM:
		return skip_bytes(&arguments[0], &arguments[1], done);
	case TRANSFER_FILE:
		return skip_bytes(&unused, &arguments[3], done);
	case TRANSFER_VECTOR:
		rest->number = sends ? SYS_write : SYS_read;
		return find_piece(thread, arguments[1], arguments[2], done, rest);
	case TRANSFER_MESSAGE:
		rest->number = sends ? SYS_sendto : SYS_recvfrom;
		arguments[3] = call->arguments[2];
		arguments[4] = arguments[5] = 0;
		/* What came with descriptors has ended there by itself. */
		return capture_exactly(thread.tid, arguments[1], &header, sizeof(header)) &&
		       (sends || !header.msg_controllen) &&
		       find_piece(thread, (uint64_t)header.msg_iov, header.msg_iovlen, done, rest);
	default:
		return false;
	}
}
