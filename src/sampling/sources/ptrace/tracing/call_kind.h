/* The rows of the table of system calls, for the files that deal with calls. */
#pragma once

#include "sampling/sources/ptrace/capture.h"

enum restart {
	RESTART_BY_KERNEL,    /* faithfully, with the time that was left */
	RESTART_ANEW,	      /* it fails with EINTR, and has no timeout */
	RESTART_MILLISECONDS, /* the rest fail with EINTR, and have their timeout here */
	RESTART_TIMESPEC,
	RESTART_RING,
	RESTART_RECEIVE, /* only on a socket that has a timeout */
	RESTART_SEND,
};

/* What a call's result counts, if the call can be half done. The comments list its arguments. */
enum transfer {
	TRANSFER_NONE,
	TRANSFER_OTHER,	    /* there is no rest to make up */
	TRANSFER_BUFFER,    /* file, address, size */
	TRANSFER_VECTOR,    /* file, pieces, count */
	TRANSFER_MESSAGE,   /* file, header, flags */
	TRANSFER_MESSAGES,  /* file, headers, count, flags, timeout */
	TRANSFER_RANDOM,    /* address, size */
	TRANSFER_DIRECTORY, /* file, address, size */
	TRANSFER_FILE,	    /* output, input, offset, size */
	TRANSFER_SPLICE,    /* input, offset, output, offset, size, flags */
	TRANSFER_COPY,	    /* the same */
	TRANSFER_EVENTS,    /* context, fewest, most, address */
	TRANSFER_RING,	    /* ring, submissions, completions to wait for, flags */
};

struct call_kind {
	int number;
	enum restart restart;
	int argument;	   /* that holds the timeout; for a socket its flags, or 0 */
	int timeout_error; /* 0 if it then returns 0 */
	enum transfer transfer;
};

/* NULL for a call that is not in the table. */
const struct call_kind *call_kind_of(const struct call *call);

/* These two are for a call that is in the table. The flags are 0 if it takes none. */
bool call_sends(const struct call *call);
uint64_t call_socket_flags(const struct call *call);

/* The descriptor of the socket that a call sends to or receives from, if it is a socket. */
int call_socket(const struct call *call);

/* Reads a timespec of the program's, as nanoseconds. A null address leaves `time` as it is. */
bool call_read_timespec(struct task_id thread, const struct call *call, uint64_t address,
			uint64_t *time);
