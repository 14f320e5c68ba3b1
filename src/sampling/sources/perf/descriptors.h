/*
 * The descriptors of some events. There is one for each thread on each CPU, which can be more than
 * a process may have, and would leave none for binaries. The limit is on a table of descriptors,
 * so those that would crowd pitop's go to keepers: threads with tables of their own.
 */
#pragma once

#include "base/vector.h"

/* A vector, with -1 for an event that is missing. A zeroed one is empty. */
struct perf_descriptors {
	int *items;
	size_t count, capacity;
	size_t kept; /* so many of the first are with keepers, and can be used only in a visit */
	VECTOR(struct keeper *) keepers;
};

/* Hands them to a keeper if the table is getting full; and sooner, once the last is opened. */
void perf_descriptors_make_room(struct perf_descriptors *fds, bool all_opened);

typedef void descriptor_visitor(int fd, size_t place, void *context);

/* Visits the first `count` one by one, each on a thread that has it. */
void perf_descriptors_visit(const struct perf_descriptors *fds, size_t count,
			    descriptor_visitor *visit, void *context);

/* `type` is that of the events. */
void perf_descriptors_close(struct perf_descriptors *fds, uint32_t type);

/*
 * Closing the last event of a tracepoint waits tens of milliseconds for the kernel to take its
 * probe out, so those are closed on a thread of their own, soon after.
 */
void perf_close_events(const int *fds, size_t count, uint32_t type);
