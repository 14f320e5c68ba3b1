#include "sampling/sources/perf/ring_merge.h"

#include "base/clock.h"
#include "sampling/sources/perf/decode.h"

void ring_merge_init(struct ring_merge *merge, perf_rings *rings)
{
	merge->rings = rings;
	merge->times = memory_new_array(uint64_t, rings->count);
}

void ring_merge_free(struct ring_merge *merge)
{
	free(merge->times);
}

static uint64_t oldest_time(const struct perf_ring *ring)
{
	if (perf_ring_is_empty(ring))
		return TIME_NEVER;
	return perf_ring_word(ring, perf_decode_time_offset(perf_ring_header(ring)));
}

static uint64_t choose_oldest(struct ring_merge *merge)
{
	merge->oldest = 0;
	for (size_t i = 1; i < merge->rings->count; i++)
		if (merge->times[i] < merge->times[merge->oldest])
			merge->oldest = i;
	return merge->rings->count ? merge->times[merge->oldest] : TIME_NEVER;
}

uint64_t ring_merge_refresh(struct ring_merge *merge)
{
	for (size_t i = 0; i < merge->rings->count; i++) {
		perf_ring_refresh(&merge->rings->items[i]);
		merge->times[i] = oldest_time(&merge->rings->items[i]);
	}
	return choose_oldest(merge);
}

uint64_t ring_merge_skip_with(struct ring_merge *merge, size_t following)
{
	struct perf_ring *ring = ring_merge_ring(merge);

	ring->tail += perf_ring_header(ring)->size + following;
	perf_ring_release(ring);
	merge->times[merge->oldest] = oldest_time(ring);
	return choose_oldest(merge);
}
