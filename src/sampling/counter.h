/*
 * The count of a trace point over a whole target, exited threads and children included. A back end
 * opens it. A zeroed one is closed.
 */
#pragma once

#include "sampling/sources/perf/cpu_watch.h"
#include "sampling/sources/perf/descriptors.h"
#include "sampling/trace_points/trace_point.h"

/* As the kernel gives it: the count, how long it was wanted, and how long it had a counter. */
struct counter_reading {
	uint64_t value, enabled, running;
};

/* What was counted between two readings. */
struct counter_step {
	uint64_t count;
	uint64_t enabled; /* nanoseconds, summed over the threads or the CPUs */
	uint64_t missed;  /* how much of that it had no counter: the count is scaled up for it */
	bool partial;	  /* a CPU that came online was not counted all the time */
};

/* The events of the same threads on each kind of core, or one event of some CPUs. */
struct counter_group {
	size_t first_fd, fd_count;
	struct counter_reading last;
	bool starved; /* it has had no counter since `last` */
};

struct counter {
	bool (*read)(int fd, struct counter_reading *reading);
	/* After each reading. Returns whether every CPU was counted. May be NULL. */
	bool (*follow_cpus)(struct counter *counter);
	struct perf_descriptors fds; /* -1 in the place of a CPU that is offline */
	uint32_t type;		     /* of their events */
	VECTOR(struct counter_group) groups;
	bool can_scale; /* not where it is off a counter because some kind of core lacks it */
	struct cpu_watch cpus;
	bool lacks_cpus; /* one that came online has refused the event */
};

/* Whether a thread has the event on whichever CPU it runs. */
bool counter_covers_every_core(const struct trace_point *point);

/*
 * What was counted since the last step. Returns false if nothing is known of that time, because
 * other events had the hardware; the next step then covers it too.
 */
bool counter_advance(struct counter *counter, struct counter_step *step);

void counter_close(struct counter *counter);

/* The arithmetic: moves the group on to the readings of its events, and adds to the step. */
void counter_group_advance(struct counter_group *group, const struct counter_reading *readings,
			   bool can_scale, struct counter_step *step);
