/* The rows of the table of system calls, which calls.c and transfers.c share. */
#pragma once

#include <sys/stat.h>

#include "sampling/ptrace/capture.h"

enum restart {
	RESTART_BY_KERNEL,    /* faithfully, with the time that was left */
	RESTART_ANEW,	      /* it fails with EINTR, and has no timeout */
	RESTART_MILLISECONDS, /* the rest fail with EINTR, and have their timeout here */
	RESTART_TIMESPEC,
	RESTART_RING,
	RESTART_RECEIVE, /* only on a socket that has a timeout */
	RESTART_SEND,
};

enum transfer {
	TRANSFER_NONE,
	TRANSFER_OTHER,	  /* it can be half done, and the rest cannot be made up */
	TRANSFER_BUFFER,  /* file, address, size */
	TRANSFER_VECTOR,  /* file, pieces, count */
	TRANSFER_MESSAGE, /* file, header, flags */
	TRANSFER_RANDOM,  /* address, size */
	TRANSFER_FILE,	  /* file, file, offset, size */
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

/* 0 for a call that takes none. */
uint64_t call_socket_flags(const struct call_kind *kind, const struct call *call);

/* Of the file that the call works on. The caller frees it. */
char *call_file_path(struct task_id thread, const struct call *call);

/* Without asking a file system that may hang. The mode is 0 if it cannot be found. */
struct statx call_file_type(struct task_id thread, const struct call *call);
