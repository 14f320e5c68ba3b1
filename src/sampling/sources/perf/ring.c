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

const struct perf_event_header *perf_ring_record(const struct perf_ring *ring,
						 struct record_buffer *buffer)
{
	const struct perf_event_header *header = perf_ring_header(ring);
	size_t before_end = ring->data + ring->size - (const uint8_t *)header;

	if (header->size <= before_end)
		return header;
	memcpy(buffer->words, header, before_end);
	memcpy((uint8_t *)buffer->words + before_end, ring->data, header->size - before_end);
	return (const struct perf_event_header *)buffer->words;
}
