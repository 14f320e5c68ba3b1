/* Counts with perf_event_open: an event for each thread, or for each CPU. */
#pragma once

#include "sampling/counter.h"
#include "sampling/target.h"

/* As a back end's open_counter. */
struct error *perf_counter_open(struct counter *counter, const struct trace_point *point,
				const struct target *target);
