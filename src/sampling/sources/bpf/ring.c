#include "sampling/sources/bpf/ring.h"

#include <linux/bpf.h>
#include <sys/mman.h>
#include <unistd.h>

/* The kernel repeats the ring's pages after its end, so that no record is ever in two parts. */
bool bpf_ring_map(struct bpf_ring *ring, int fd, size_t size, size_t largest_record)
{
	size_t page = getpagesize(),
	       mapped_size = page + size + roundup(largest_record + BPF_RINGBUF_HDR_SZ, page);
	void *consumed = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (consumed == MAP_FAILED)
		return false;
	void *produced = mmap(NULL, mapped_size, PROT_READ, MAP_SHARED, fd, (off_t)page);

	*ring = (struct bpf_ring){ consumed, produced == MAP_FAILED ? NULL : produced, size,
				   mapped_size };
	return ring->produced;
}

void bpf_ring_unmap(struct bpf_ring *ring)
{
	if (ring->consumed)
		munmap(ring->consumed, getpagesize());
	if (ring->produced)
		munmap((void *)ring->produced, ring->mapped_size);
	*ring = (struct bpf_ring){ 0 };
}

static const uint32_t *oldest_header(const struct bpf_ring *ring)
{
	return (const uint32_t *)((const uint8_t *)ring->produced + getpagesize() +
				  (*ring->consumed & (ring->size - 1)));
}

const void *bpf_ring_peek(const struct bpf_ring *ring)
{
	if (*ring->consumed == __atomic_load_n(ring->produced, __ATOMIC_ACQUIRE) ||
	    __atomic_load_n(oldest_header(ring), __ATOMIC_ACQUIRE) & BPF_RINGBUF_BUSY_BIT)
		return NULL;
	return (const uint8_t *)oldest_header(ring) + BPF_RINGBUF_HDR_SZ;
}

size_t bpf_ring_skip(struct bpf_ring *ring)
{
	size_t size = roundup(*oldest_header(ring) + BPF_RINGBUF_HDR_SZ, sizeof(uint64_t));

	__atomic_store_n(ring->consumed, *ring->consumed + size, __ATOMIC_RELEASE);
	return size;
}
