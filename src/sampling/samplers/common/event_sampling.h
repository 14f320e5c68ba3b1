/* Sampling on a trace point: chooses the period and the precision, and says what they cost. */
#pragma once

#include "sampling/sampler.h"
#include "sampling/trace_points/trace_point.h"

/* Far above any useful period, and below the kernel's limit of 2^63. */
#define LARGEST_EVENT_PERIOD 1000000000000ULL

/*
 * Fills an empty trace point from the setting with this key, which must not be empty. Whether a
 * tracepoint is allowed is left for its opening to show, since probing one is slow.
 */
struct error *event_sampling_resolve(const struct sampler *self, const char *key,
				     struct trace_point *point);

/* The same for any trace point's name. */
struct error *event_sampling_resolve_name(const struct sampler *self, const char *name,
					  struct trace_point *point);

struct event_sampling {
	struct measure_description measure; /* the trace point gives its event, unit and note */
	uint64_t period;		    /* 0: automatic */
	bool skips_pitop;		    /* leave out pitop's own threads */
};

/* Starts the sampling, and sets *how to a few words on it, which the caller frees. */
struct error *event_sampling_start(struct sampler *self, const struct trace_point *point,
				   struct event_sampling sampling, char **how);
