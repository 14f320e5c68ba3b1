/*
 * perf's clocks stop while a CPU switches to or from a thread, and the scheduler's go on. For a
 * thread that sleeps thousands of times a second, that can be half of its CPU time. But the
 * scheduler's are read one process at a time, and so miss short ones: neither alone will do.
 */
#pragma once

#include "sampling/target.h"

struct process_clock {
	uint32_t pid;
	uint64_t cpu_time;
};

/* Zeroed at first. */
struct process_clocks {
	VECTOR(struct process_clock) known;
	uint64_t behind; /* how much less the scheduler has lately counted than perf */
};

/* The CPU time that the processes have used since the last call. A new one counts from now on. */
uint64_t process_clocks_advance(struct process_clocks *clocks, const id_vector *pids);

/* The best count for one step, given what each of the two says of it. */
uint64_t process_clocks_reconcile(struct process_clocks *clocks, uint64_t by_scheduler,
				  uint64_t by_perf);

void process_clocks_free(struct process_clocks *clocks);
