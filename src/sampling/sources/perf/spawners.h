/*
 * Keeps a thread that starts many short ones from losing its samples to them.
 *
 * When a CPU switches between two threads whose perf events are all inherited alike, the kernel
 * swaps their events, which is faster than stopping one set and starting the other. So a new thread
 * goes on with its creator's timer, and if it then ends, the period under way ends with it. A
 * thread that starts a short one every few hundred microseconds is then never sampled. The kernel
 * does not swap for a creator that also has an event which is not inherited, so it is given one.
 */
#pragma once

#include "base/map64.h"
#include "sampling/event.h"

/* A zeroed one is ready. Keys are tids. */
struct spawners {
	struct map64 creators; /* of each thread that runs */
	struct map64 endings;  /* how many of those that a thread has started have ended */
	struct map64 events;   /* the descriptor of each spawner's own event */
};

/* Takes in a fork or an exit, and ignores other events. */
void spawners_follow(struct spawners *spawners, const struct event *event);
void spawners_free(struct spawners *spawners);
