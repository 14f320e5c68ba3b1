// SPDX-License-Identifier: GPL-2.0
#include "probes.h"

#include <linux/string.h>
#include <linux/tracepoint.h>

struct search {
	const char *name;
	struct tracepoint *found;
};

static void compare(struct tracepoint *tracepoint, void *context)
{
	struct search *search = context;

	if (!strcmp(tracepoint->name, search->name))
		search->found = tracepoint;
}

static struct tracepoint *find(const char *name)
{
	struct search search = { .name = name };

	for_each_kernel_tracepoint(compare, &search);
	return search.found;
}

int pitop_probes_register(const struct pitop_probe *probes, size_t count, void *context)
{
	size_t i;

	for (i = 0; i < count; i++) {
		struct tracepoint *tracepoint = find(probes[i].tracepoint);
		int error = -ENOENT;

		if (tracepoint)
			error = tracepoint_probe_register(tracepoint, probes[i].function, context);
		if (error) {
			pitop_probes_unregister(probes, i, context);
			return error;
		}
	}
	return 0;
}

void pitop_probes_unregister(const struct pitop_probe *probes, size_t count, void *context)
{
	while (count--)
		tracepoint_probe_unregister(find(probes[count].tracepoint), probes[count].function,
					    context);
	tracepoint_synchronize_unregister();
}
