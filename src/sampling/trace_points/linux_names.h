/* The events that Linux offers on every processor, under the names that perf gives them. */
#pragma once

#include "sampling/trace_points/trace_point.h"

struct linux_name {
	const char *name;
	const char *alias; /* or NULL */
	uint32_t type;
	uint32_t config;
	const char *description;
	bool kernel_only, counts_time;
};

extern const struct linux_name linux_names[];
extern const size_t linux_name_count;

/* The event with this name or alias in any letter case, or NULL. */
const struct linux_name *linux_name_find(const char *name);

void linux_name_resolve(const struct linux_name *event, const char *root,
			struct trace_point *point);
