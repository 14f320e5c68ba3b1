/* The first version of the kernel's struct sched_attr, which not every C library declares. */
#pragma once

#include <stdint.h>

struct scheduling {
	uint32_t size, policy;
	uint64_t flags;
	int32_t nice;
	uint32_t realtime_priority;
	uint64_t slice, deadline, period;
};
