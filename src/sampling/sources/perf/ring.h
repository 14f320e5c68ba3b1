/* A ring of perf records that the kernel writes, read in place. */
#pragma once

#include <linux/perf_event.h>

#include "base/vector.h"

/* Room for a record that wraps around the end of its ring. */
struct record_buffer {
	uint64_t words[(UINT16_MAX + 1) / sizeof(uint64_t)];
};

struct perf_ring {
	int fd; /* -1 if the ring does not own it */
	uint32_t cpu;
	struct perf_event_mmap_page *control;
	uint8_t *data;
	size_t size; /* of the data: a power of two */
	uint64_t head, tail;
};

typedef VECTOR(struct perf_ring) perf_rings;

/* Maps one of the equal rings of `fd`, counted from 0, or returns false with errno set. */
bool perf_ring_map(struct perf_ring *ring, int fd, size_t index, size_t size);

/* Unmaps the ring and closes its descriptor. */
void perf_ring_close(struct perf_ring *ring);

/* Makes visible what the kernel has written since the last call. */
static inline void perf_ring_refresh(struct perf_ring *ring)
{
	ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

/* The room that the kernel has left at this moment. */
static inline size_t perf_ring_room(const struct perf_ring *ring)
{
	return ring->size -
	       (__atomic_load_n(&ring->control->data_head, __ATOMIC_RELAXED) - ring->tail);
}

static inline bool perf_ring_is_empty(const struct perf_ring *ring)
{
	return ring->head == ring->tail;
}

/* The oldest record's header. Records are whole words, so neither it nor a word wraps. */
static inline const struct perf_event_header *perf_ring_header(const struct perf_ring *ring)
{
	return (const void *)(ring->data + (ring->tail & (ring->size - 1)));
}

static inline uint64_t perf_ring_word(const struct perf_ring *ring, size_t offset)
{
	return *(const uint64_t *)(ring->data + ((ring->tail + offset) & (ring->size - 1)));
}

/* Bytes from `offset` after the oldest record's start, in one piece: in the ring or the buffer. */
const void *perf_ring_bytes(const struct perf_ring *ring, size_t offset, size_t size, void *buffer);

/* The oldest record, in the same way. */
static inline const struct perf_event_header *perf_ring_record(const struct perf_ring *ring,
							       struct record_buffer *buffer)
{
	return perf_ring_bytes(ring, 0, perf_ring_header(ring)->size, buffer->words);
}

/* Moves on to the next record. The kernel has the room back at the next release. */
static inline void perf_ring_pass(struct perf_ring *ring)
{
	ring->tail += perf_ring_header(ring)->size;
}

static inline void perf_ring_release(struct perf_ring *ring)
{
	__atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
}
