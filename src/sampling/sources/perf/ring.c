#include "sampling/sources/perf/ring.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"

bool perf_ring_map(struct perf_ring *ring, int fd, size_t index, size_t size)
{
	size_t page = getpagesize();
	uint8_t *memory = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
			       (off_t)(index * (page + size)));

	if (memory == MAP_FAILED)
		return false;
	ring->control = (struct perf_event_mmap_page *)memory;
	ring->data = memory + page;
	ring->size = size;
	return true;
}

void perf_ring_close(struct perf_ring *ring)
{
	if (ring->control)
		munmap(ring->control, getpagesize() + ring->size);
	ring->control = NULL;
	file_close(&ring->fd);
}

const void *perf_ring_bytes(const struct perf_ring *ring, size_t offset, size_t size, void *buffer)
{
	size_t start = (ring->tail + offset) & (ring->size - 1), before_end = ring->size - start;

	if (size <= before_end)
		return ring->data + start;
	memcpy(buffer, ring->data + start, before_end);
	memcpy((uint8_t *)buffer + before_end, ring->data, size - before_end);
	return buffer;
}
