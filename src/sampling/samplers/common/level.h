/* A level that is written only when it changes. A zeroed one has no series yet. */
#pragma once

#include "sampling/sampler.h"

struct level {
	bool open; /* it has a series, and a value that holds */
	uint32_t series, epoch;
	int64_t value;
};

/* The description is used only if the level is not open, or its series is of an earlier file. */
void level_set(struct sampler *sampler, struct level *level,
	       const struct series_description *description, uint64_t time, int64_t value);

void level_end(struct sampler *sampler, struct level *level, uint64_t time);
