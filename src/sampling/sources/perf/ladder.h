/*
 * An automatic period for events that the kernel counts itself, which come in bursts: page
 * faults, system calls. No one period will do. A short one swamps the ring, a long one misses rare
 * events and short-lived threads, the kernel's frequency mode learns of a burst only when most of
 * it is over, and the period of an inherited event cannot be changed.
 *
 * So the event is opened at several periods at once, the rungs, and each stretch of time is taken
 * from the lowest rung that kept up with it. The rungs above it are always running, so when it
 * overflows they already hold the samples that stand in for it. The rungs below are switched off
 * until the event calms down.
 *
 * Each thread counts its periods from 0 on each CPU, so a crowd of threads that each stay under
 * the period gives no samples at all. The ladder checks its weights against the kernel's count,
 * and reports a shortfall as lost samples, one for each event.
 */
#pragma once

#include "sampling/sources/perf/record_source.h"

#define LADDER_RUNGS 5

struct rung_plan {
	uint64_t period;
	struct ring_plan rings;
};

/* The plans go from the shortest period to the longest. The request is as a record source's. */
struct error *ladder_open(const struct target *target, const struct sample_request *request,
			  const struct rung_plan plans[LADDER_RUNGS], struct source **source);
