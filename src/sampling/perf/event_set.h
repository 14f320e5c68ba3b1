/*
 * One perf event opened over a whole target: for each CPU, and for each thread unless the target
 * is the system. New threads and children inherit it. The records go to one ring for each CPU.
 */
#pragma once

#include "base/error.h"
#include "sampling/perf/ring.h"
#include "sampling/target.h"

struct ring_plan {
	size_t size, least_size; /* powers of two; the size is halved until locked memory allows */
	bool urgent;		 /* wake the reader at each record, not at a quarter full */
};

struct perf_event_set {
	struct perf_event_attr attributes; /* as they were opened */
	VECTOR(struct perf_ring) rings;
	VECTOR(int) fds;
	bool user_only; /* the kernel was asked for, and refused */
	/*
	 * A thread that started while the others were being opened may have both an inherited event
	 * and one of its own. Its records then come twice, with different ids.
	 */
	bool may_repeat;
};

/*
 * Counting starts at once, or for a held command at its exec. Records are on CLOCK_MONOTONIC.
 * An error keeps the system's code. Close the set even if this fails.
 */
struct error *perf_event_set_open(struct perf_event_set *set,
				  const struct perf_event_attr *attributes,
				  const struct target *target, struct ring_plan plan);

void perf_event_set_disable(struct perf_event_set *set);

/* How many records found their ring full. Returns false before Linux 6.0, which does not say. */
bool perf_event_set_lost(const struct perf_event_set *set, uint64_t *lost);

void perf_event_set_close(struct perf_event_set *set);
