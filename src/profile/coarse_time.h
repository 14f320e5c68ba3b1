/*
 * The old part of a long live run, which is kept as sums for stretches of time (history/history.h).
 * A zeroed one is empty.
 */
#pragma once

#include "base/clock.h"
#include "base/vector.h"
#include "profile/interval.h"

#define TIMELINE_SLICE (100 * NS_PER_MS)

struct timeline_slice {
	uint64_t index; /* time / TIMELINE_SLICE */
	uint64_t weight;
};

struct amount {
	uint64_t samples, weight;
};

static inline void amount_add(struct amount *sum, struct amount more)
{
	sum->samples += more.samples;
	sum->weight += more.weight;
}

typedef VECTOR(uint64_t) time_vector;

struct coarse_time {
	time_vector borders;	       /* where each stretch ends; the first starts at 0 */
	VECTOR(struct amount) amounts; /* of the log's first entries, each at its stretch's start */
	VECTOR(struct timeline_slice) shape; /* the load of all threads, as fine as ever */
	unsigned int level;		     /* how hard it was last folded */
};

static inline uint64_t coarse_time_end(const struct coarse_time *coarse)
{
	return coarse->borders.count ? *vector_last(&coarse->borders) : 0;
}

/* The least interval around this one that divides no stretch. */
static inline struct interval coarse_time_widen(const struct coarse_time *coarse,
						struct interval interval)
{
	const time_vector *borders = &coarse->borders;
	size_t first = vector_partition_point(borders, *it <= interval.from);
	size_t last = vector_partition_point(borders, *it < interval.to);

	if (first < borders->count)
		interval.from = first ? borders->items[first - 1] : 0;
	if (last < borders->count)
		interval.to = borders->items[last];
	return interval;
}
