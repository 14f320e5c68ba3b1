/* Sums the entries to system calls, and the time until each returns, by thread and call. */
#pragma once

#include "sampling/meters.h"
#include "sampling/sources/perf/trace_stream.h"

/* The tags of the two tracepoints. The field of each is the call's number. */
enum call_edge {
	CALL_ENTER,
	CALL_EXIT,
};

struct open_call {
	uint32_t tid;
	call_key call;
	uint64_t entered; /* TIME_NEVER once it has returned */
};

struct call_ledger {
	struct trace_listener listener;
	uint32_t skipped_pid;
	bool had_gap;
	call_tallies tallies;
	struct map64 tally_of; /* by thread and call */
	VECTOR(struct open_call) open_calls;
	struct map64 open_call_of; /* by thread */
};

/* The calls of `skipped_pid` are left out; it may be NO_ID. */
void call_ledger_init(struct call_ledger *ledger, uint32_t skipped_pid);

/* Hands over the sums since the last time. The caller frees them. */
call_tallies call_ledger_take(struct call_ledger *ledger);

void call_ledger_free(struct call_ledger *ledger);
