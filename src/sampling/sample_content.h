/*
 * What samples carry beyond the executing address. Samplers that have no source of their own add to
 * it, and it applies to the samples of all the others.
 */
#pragma once

#include "sampling/event.h"

/* Where the code of a program's own tasks is, both ends included. A zeroed range is empty. */
struct task_range {
	bool is_set;
	uint64_t first, last;
};

struct sample_content {
	/* What sources capture. */
	uint32_t stack_bytes;  /* 0: the executing function only */
	bool stack_may_grow;   /* stack_bytes is where the copy starts, and is no limit */
	uint64_t task_address; /* of the native OS's task id, to read at each sample; or 0 */

	/* What the collector adds. */
	struct task_range native_tasks;
	bool has_languages; /* the functions of Python, Java and JavaScript */
};

/* Time in the kernel goes by the user code that entered it. */
static inline bool task_range_contains(const struct task_range *range,
				       const struct sample_event *sample)
{
	uint64_t address = sample->registers.value[REGISTER_PC];

	return range->is_set && sample->user != USER_NONE && address >= range->first &&
	       address <= range->last;
}
