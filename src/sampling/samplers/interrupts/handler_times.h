/* The time that each CPU spends in each interrupt's handler, less what interrupts the handler. */
#pragma once

#include "sampling/perf/trace_stream.h"
#include "sampling/samplers/interrupts/interrupt_table.h"

#define DEEPEST_NESTING 4

/* A hit's tag is one of these, shifted up by one bit, which is set where the handler returns. */
enum handler_kind {
	HANDLER_DEVICE,	 /* the hit's field is the line's number */
	HANDLER_SOFTIRQ, /* the field is the softirq's */
	HANDLER_TIMER,
	HANDLER_FUNCTION_CALL,
};

#define HANDLER_TAG(kind, returns) ((uint32_t)(kind) << 1 | (returns))

struct cpu_nesting {
	size_t depth;
	uint32_t handlers[DEEPEST_NESTING];
	uint64_t own_times[DEEPEST_NESTING];
	uint64_t since; /* when the innermost began or went on */
};

struct handler_sums {
	struct map64 index_of; /* by handler and CPU */
	VECTOR(uint64_t) times;
	bool had_gap; /* so they are too low */
};

struct handler_times {
	struct trace_listener listener;
	VECTOR(struct cpu_nesting) cpus;
	struct handler_sums sums;
};

void handler_times_init(struct handler_times *times);
void handler_times_free(struct handler_times *times);

/* Adds to the stream each pair of tracepoints that this kernel has. It is an error if none. */
struct error *handler_times_trace(struct trace_stream *stream);

/* Hands over the sums since the last time. The caller frees them. */
struct handler_sums handler_times_take(struct handler_times *times);

/* The nanoseconds of a line on a CPU; 0 if it did not run or is not traced. */
uint64_t handler_sums_find(const struct handler_sums *sums, const struct interrupt_count *line);

void handler_sums_free(struct handler_sums *sums);
