/* A further system call that finishes one which a stop has left half done. */
#pragma once

#include "sampling/sources/ptrace/capture.h"

enum rest_kind {
	REST_FURTHER,  /* its result adds to the call's */
	REST_OF_ENTRY, /* it completes the last message that a sendmmsg or recvmmsg has counted */
	REST_WHOLE,    /* its result takes the place of the call's */
};

struct rest {
	struct call call;
	enum rest_kind kind;
	uint64_t scratch;     /* unused stack of the thread, for a header and a list of pieces */
	uint64_t packed;      /* where the arguments of a socketcall() are, or 0 */
	bool probes;	      /* it only peeks, to see whether control data is ahead */
	uint64_t plain_bytes; /* that a probe has found ahead with none */
};
