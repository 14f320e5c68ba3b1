/* Follows a capture plan on a thread that is stopped or blocked. */
#pragma once

#include "capture/run.h"
#include "sampling/event.h"

/* A zeroed one is ready. */
struct planned_reader {
	struct planned_room *room; /* made for the first plan */
};

/* What is known of the thread beside its sample's registers and stack. */
struct planned_thread {
	uint32_t tid, own_tid; /* as pitop and as the thread itself numbers it */
	uint64_t thread_pointer;
};

/* Completes a sample that has its stack. The result lasts until the next call. */
void planned_read(struct planned_reader *reader, const struct capture_plan *plan,
		  struct planned_thread thread, struct sample_event *sample);

void planned_reader_free(struct planned_reader *reader);
