/* Reads the records of some rings in order of time. They are laid out as the decoder wants. */
#pragma once

#include "sampling/sources/perf/ring.h"

struct ring_merge {
	perf_rings *rings; /* borrowed; at least one */
	uint64_t *times;   /* of each ring's oldest record */
	size_t oldest;
	struct record_buffer buffer;
};

void ring_merge_init(struct ring_merge *merge, perf_rings *rings);
void ring_merge_free(struct ring_merge *merge);

/* Looks for new records. Returns the time of the oldest, or TIME_NEVER. */
uint64_t ring_merge_refresh(struct ring_merge *merge);

/* The ring of the oldest record. */
static inline struct perf_ring *ring_merge_ring(const struct ring_merge *merge)
{
	return &merge->rings->items[merge->oldest];
}

/* The oldest record, which is valid until it is skipped. */
static inline const struct perf_event_header *ring_merge_record(struct ring_merge *merge)
{
	return perf_ring_record(ring_merge_ring(merge), &merge->buffer);
}

/*
 * Gives back the room of the oldest record, and of so many bytes that follow it. Returns the time
 * of the next, or TIME_NEVER.
 */
uint64_t ring_merge_skip_with(struct ring_merge *merge, size_t following);

static inline uint64_t ring_merge_skip(struct ring_merge *merge)
{
	return ring_merge_skip_with(merge, 0);
}
