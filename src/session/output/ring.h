/* The latest output of a command, in memory that one process writes and another reads. */
#pragma once

#include <stdatomic.h>
#include <sys/types.h>

#include "base/vector.h"

#define OUTPUT_RING_SIZE (2U << 20)

/* The writer never waits for the reader: it writes over the oldest bytes. */
struct output_ring {
	_Atomic uint64_t written; /* since the start */
	char bytes[OUTPUT_RING_SIZE];
};

/* A stretch of the output. */
struct output_piece {
	VECTOR(char) bytes;
	uint64_t from; /* how many came before it */
};

/* It is shared with the processes that are forked later. NULL with errno set on failure. */
struct output_ring *output_ring_new(void);
void output_ring_free(struct output_ring *ring);

/* Reads the descriptor once, and returns what read() does. */
ssize_t output_ring_fill(struct output_ring *ring, int fd);

/* All from that position on, or from the oldest byte that is left. The caller frees the bytes. */
struct output_piece output_ring_read(const struct output_ring *ring, uint64_t from);
