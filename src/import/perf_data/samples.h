/* Turns a sample's fields into events. A zeroed converter is ready. */
#pragma once

#include "import/perf_data/fields.h"
#include "sampling/event.h"

typedef VECTOR(uint64_t) address_vector;

struct perf_data_samples {
	address_vector kernel_frames, user_frames;
	struct intern_pool counters; /* by id and thread */
	VECTOR(uint64_t) last_counts;
	uint64_t without_event;		   /* samples that were left out */
	uint64_t foreign_stacks, deferred; /* samples whose user stack could not be used */
};

/*
 * Gives the sink a sample; or, where counters were read with it, one for each that has moved. The
 * measure is the event's index in the description.
 */
void perf_data_convert_sample(struct perf_data_samples *samples,
			      const struct perf_data_description *description,
			      const struct perf_data_fields *fields, struct event_sink *sink);

void perf_data_samples_free(struct perf_data_samples *samples);
