/*
 * A ring of events with one writer and one reader. Its memory is shared with the processes that are
 * forked after it was opened, so the writer may be one of those. Neither side ever waits.
 */
#pragma once

#include "base/error.h"
#include "sampling/event.h"

struct channel {
	struct channel_ring *ring; /* NULL once it is closed */
	int wakeup;		   /* readable when the reader should come soon */
};

struct error *channel_open(struct channel *channel, size_t size);
void channel_close(struct channel *channel);

/* Copies the event, under the present time. One that finds no room is counted as lost. */
bool channel_put(struct channel *channel, struct event event);

/* The time of the oldest event, or TIME_NEVER. */
uint64_t channel_oldest(const struct channel *channel);

/* Hands over the oldest event, which must exist. With no sink, it is dropped. */
void channel_take(struct channel *channel, struct event_sink *sink);

/* Whether the reader has taken every event, and the count of the lost ones. */
bool channel_is_settled(const struct channel *channel);

/* How many events found no room since the last call. */
uint64_t channel_take_lost(struct channel *channel);
