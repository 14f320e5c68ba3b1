/* Counts a trace point over a whole target, exited threads and children included. */
#pragma once

#include "config/events/trace_point.h"
#include "sampling/target.h"

/* As the kernel gives it: the count, how long it was wanted, and how long it had a counter. */
struct counter_reading {
	uint64_t value, enabled, running;
};

/* What was counted between two readings. */
struct counter_step {
	uint64_t count;
	uint64_t enabled; /* nanoseconds, summed over the threads or the CPUs */
	uint64_t missed;  /* how much of that it had no counter: the count is scaled up for it */
};

/* One thread's events on each kind of core, or one event of one CPU. */
struct counter_group {
	size_t first_fd, fd_count;
	struct counter_reading last;
	bool starved; /* it has had no counter since `last` */
};

struct perf_counter {
	VECTOR(int) fds;
	uint32_t type; /* of their events */
	VECTOR(struct counter_group) groups;
	bool can_scale; /* not where it is off a counter because some kind of core lacks it */
};

/* Counting starts at once, or for a held command at its exec. Close it even if this fails. */
struct error *perf_counter_open(struct perf_counter *counter, const struct trace_point *point,
				const struct target *target);

/*
 * What was counted since the last step. Returns false if nothing is known of that time, because
 * other events had the hardware; the next step then covers it too.
 */
bool perf_counter_step(struct perf_counter *counter, struct counter_step *step);

void perf_counter_close(struct perf_counter *counter);

/* The arithmetic: moves the group on to the readings of its events, and adds to the step. */
void counter_group_advance(struct counter_group *group, const struct counter_reading *readings,
			   bool can_scale, struct counter_step *step);
