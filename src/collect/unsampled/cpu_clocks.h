/* Reads the CPU time that the scheduler has charged to processes, their threads and children. */
#pragma once

#include "sampling/target.h"

/* The caller sets the first three members. Times are nanoseconds since the process started. */
struct process_clock {
	uint32_t pid;
	bool wants_stat, wants_threads;

	bool is_readable; /* a process that has ended is, until its parent waits for it */
	uint64_t cpu_time;

	/* From its stat file, if that was wanted. */
	uint32_t parent, thread_count;
	uint64_t started;	/* on the clock of events */
	uint64_t children_time; /* of those that it has waited for, rounded down to clock ticks */
};

struct thread_clock {
	struct task_id id;
	uint64_t cpu_time;
};

struct cpu_clocks {
	uint64_t planned, time; /* when the processes were listed, and when all had been read */
	VECTOR(struct process_clock) processes;
	VECTOR(struct thread_clock) threads;
};

/*
 * Fills in the listed processes. No figure is too high, and no time is in two of them. One can be
 * low: the clock of a running thread is as old as the last timer tick.
 */
void cpu_clocks_read(struct cpu_clocks *clocks, const struct target *target);

void cpu_clocks_free(struct cpu_clocks *clocks);
