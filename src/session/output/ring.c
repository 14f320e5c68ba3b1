#include "session/output/ring.h"

#include <sys/mman.h>
#include <unistd.h>

/* How far beyond `written` the writer may be at work. */
#define LONGEST_READ 4096U

struct output_ring *output_ring_new(void)
{
	void *ring = mmap(NULL, sizeof(struct output_ring), PROT_READ | PROT_WRITE,
			  MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	return ring == MAP_FAILED ? NULL : ring;
}

void output_ring_free(struct output_ring *ring)
{
	if (ring)
		munmap(ring, sizeof(*ring));
}

ssize_t output_ring_fill(struct output_ring *ring, int fd)
{
	size_t at = ring->written % OUTPUT_RING_SIZE;
	ssize_t got = read(fd, ring->bytes + at, MIN(LONGEST_READ, OUTPUT_RING_SIZE - at));

	if (got > 0)
		ring->written += got;
	return got;
}

static uint64_t oldest_intact(uint64_t written)
{
	return written - MIN(written, OUTPUT_RING_SIZE - LONGEST_READ);
}

struct output_piece output_ring_read(const struct output_ring *ring, uint64_t from)
{
	uint64_t end = ring->written;
	struct output_piece piece = { .from = CLAMP(from, oldest_intact(end), end) };
	size_t size = end - piece.from, at = piece.from % OUTPUT_RING_SIZE;
	size_t before_wrap = MIN(size, OUTPUT_RING_SIZE - at);

	vector_append(&piece.bytes, ring->bytes + at, before_wrap);
	vector_append(&piece.bytes, ring->bytes, size - before_wrap);
	/* The writer may have overtaken the start while it was being copied. */
	atomic_thread_fence(memory_order_acquire);
	uint64_t oldest = oldest_intact(ring->written);
	size_t spoilt = CLAMP(oldest, piece.from, end) - piece.from;

	piece.from += spoilt;
	piece.bytes.count -= spoilt;
	memmove(piece.bytes.items, piece.bytes.items + spoilt, piece.bytes.count);
	return piece;
}
