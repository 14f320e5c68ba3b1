/*
 * Samples one by one, for a format in which all of them weigh the same. Where pitop's differ,
 * each thread gets a tick whenever its running total passes another multiple of one weight.
 * Unsampled time becomes as many ticks as it is long, which lead up to the time of its record.
 */
#pragma once

#include "report/export/formats.h"

struct tick {
	uint64_t time;
	uint32_t thread, stack;
};

struct ticks {
	VECTOR(struct tick) all; /* by thread, then by time */
	uint64_t weight;	 /* of each */
	bool resampled;
};

/* The caller frees `all`. */
struct ticks ticks_make(const struct export_source *source);
