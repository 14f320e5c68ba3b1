/*
 * What only the names of the kernel's functions can settle about a sample: whether a CPU without a
 * task was idle or at work on an interrupt, whether an event fired in an interrupt, and where a
 * precise address belongs on a stack that was taken a moment later.
 */
#pragma once

#include "collect/tasks.h"
#include "symbols/names/kernel_names.h"

#define KERNEL_SAMPLES_DEEPEST 128

/* A row in the tables for work that is no thread's. */
struct threadless_row {
	struct process process;
	struct thread thread;
};

/* A zeroed one is ready. It must not move, and holds nothing to free. */
struct kernel_samples {
	struct threadless_row idle, interrupts;
	struct sample_event settled;
	uint64_t frames[KERNEL_SAMPLES_DEEPEST];
};

/*
 * The sample as it is to be recorded, which lasts until the next call; or NULL for idle time. Its
 * owner is never OWNER_UNSURE.
 */
const struct sample_event *kernel_samples_settle(struct kernel_samples *self,
						 struct kernel_names *names,
						 const struct sample_event *sample);

/* "[idle]" or "[interrupts]"; NULL for a sample that is a thread's. */
struct thread *kernel_samples_thread(struct kernel_samples *self,
				     const struct sample_event *settled);
