/* The time that each CPU spends in each interrupt's handler, less what interrupts the handler. */
#pragma once

#include "sampling/meters.h"
#include "sampling/sources/perf/trace_stream.h"

#define DEEPEST_NESTING 4

/* A hit's tag. Its field is the handler's number. */
#define HANDLER_TAG(kind, returns) ((uint32_t)(kind) << 1 | (returns))

struct cpu_nesting {
	size_t depth;
	uint32_t handlers[DEEPEST_NESTING];
	uint64_t own_times[DEEPEST_NESTING];
	uint64_t since; /* when the innermost began or went on */
};

struct handler_times {
	struct trace_listener listener;
	VECTOR(struct cpu_nesting) cpus;
	struct handler_sums sums;
};

void handler_times_init(struct handler_times *times);
void handler_times_free(struct handler_times *times);

/* Hands over the sums since the last time. The caller frees them. */
struct handler_sums handler_times_take(struct handler_times *times);

/* As a back end's open_handlers: from a record of each entry and each return. */
struct error *traced_handlers_open(const char *root, struct handler_meter **meter);
