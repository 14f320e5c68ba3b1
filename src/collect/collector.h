/* Events in, batches out: follows the tasks, unwinds and names each sample, and records it. */
#pragma once

#include "collect/kernel_samples.h"
#include "collect/stacks.h"
#include "collect/unsampled/unsampled.h"
#include "config/settings.h"
#include "sampling/sample_content.h"

struct collector {
	struct event_sink sink;
	struct recorder recorder;
	struct tasks tasks;
	struct stacks stacks;
	struct kernel_samples kernel_samples;
	struct unsampled_recorder unsampled;
	uint64_t start;	     /* the time that is 0 in the recording */
	bool lists_binaries; /* the dynamic binary sampler is on */
	struct task_range native_tasks;
};

void collector_init(struct collector *collector, struct target *target);
void collector_free(struct collector *collector);

/*
 * Goes on in a new recording whose time 0 is `start`, and forgets all ids of the one before. The
 * recorder must have been restarted, and no lines may still be on their way.
 */
void collector_restart(struct collector *collector, uint64_t start);

/* Switches the list of binaries. It starts with those that are mapped already. */
void collector_list_binaries(struct collector *collector, bool on);

/* From CLOCK_MONOTONIC to the recording's time. */
static inline uint64_t collector_time(const struct collector *collector, uint64_t time)
{
	return time - MIN(time, collector->start);
}
