#include "sampling/sources/ptrace/channel.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/file.h"
#include "sampling/event_payload.h"

struct channel_ring {
	_Atomic uint64_t written, read, lost;
	size_t size;
	uint8_t bytes[];
};

/* The event's payload follows it. A size of 0 says that the next entry is at the start. */
struct entry {
	size_t size;
	struct event event;
};

struct error *channel_open(struct channel *channel, size_t size)
{
	struct channel_ring *ring = mmap(NULL, sizeof(*ring) + size, PROT_READ | PROT_WRITE,
					 MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (ring == MAP_FAILED)
		return error_system(errno, "cannot make a buffer for samples");
	ring->size = size;
	*channel = (struct channel){ ring, wakeup_open() };
	return channel->wakeup < 0 ? error_system(errno, "cannot make a buffer for samples") : NULL;
}

void channel_close(struct channel *channel)
{
	if (!channel->ring)
		return;
	munmap(channel->ring, sizeof(*channel->ring) + channel->ring->size);
	channel->ring = NULL;
	file_close(&channel->wakeup);
}

static struct entry *entry_at(struct channel_ring *ring, uint64_t position)
{
	return (struct entry *)(ring->bytes + position % ring->size);
}

/* The position itself, or the start of the next lap if the entry there says so. */
static uint64_t past_gap(struct channel_ring *ring, uint64_t position)
{
	return entry_at(ring, position)->size ? position : roundup(position + 1, ring->size);
}

bool channel_put(struct channel *channel, struct event event)
{
	struct channel_ring *ring = channel->ring;
	size_t size = roundup(sizeof(struct entry) + event_payload_size(&event), sizeof(uint64_t));
	uint64_t end = ring->written, read = ring->read;
	uint64_t start = end % ring->size + size > ring->size ? roundup(end, ring->size) : end;

	if (start + size - read > ring->size) {
		ring->lost++;
		return false;
	}
	struct entry *entry = entry_at(ring, start);

	if (start != end)
		entry_at(ring, end)->size = 0;
	event_move_payload(&event, entry + 1);
	event.time = clock_now();
	*entry = (struct entry){ size, event };
	ring->written = start + size;
	/* A binary must be opened before its process can end. Samples are left to gather. */
	if (event.kind != EVENT_SAMPLE || start + size - read > ring->size / 4)
		wakeup_signal(channel->wakeup);
	return true;
}

uint64_t channel_oldest(const struct channel *channel)
{
	struct channel_ring *ring = channel->ring;

	if (ring->read == ring->written)
		return TIME_NEVER;
	return entry_at(ring, past_gap(ring, ring->read))->event.time;
}

void channel_take(struct channel *channel, struct event_sink *sink)
{
	struct channel_ring *ring = channel->ring;
	uint64_t position = past_gap(ring, ring->read);
	const struct entry *entry = entry_at(ring, position);

	if (sink)
		sink->accept(sink, &entry->event);
	ring->read = position + entry->size;
}

bool channel_is_settled(const struct channel *channel)
{
	return channel->ring->read == channel->ring->written && !channel->ring->lost;
}

uint64_t channel_take_lost(struct channel *channel)
{
	return atomic_exchange(&channel->ring->lost, 0);
}
