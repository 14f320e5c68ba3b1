/* SPDX-License-Identifier: GPL-2.0 */
/* Functions on the kernel's own tracepoints. Few of those are exported, so they go by name. */
#ifndef PITOP_PROBES_H
#define PITOP_PROBES_H

#include <linux/types.h>

struct pitop_probe {
	const char *tracepoint;
	void *function; /* takes the context, and then the tracepoint's arguments */
};

/* Registers all of them in order, or none. ENOENT says that this kernel lacks one. */
int pitop_probes_register(const struct pitop_probe *probes, size_t count, void *context);

/* In the reverse order. When it returns, none of them is running. */
void pitop_probes_unregister(const struct pitop_probe *probes, size_t count, void *context);

#endif
