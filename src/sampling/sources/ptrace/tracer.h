/*
 * pitop's handle on the process that does the tracing (tracing/). A traced thread waits for its
 * tracer at every signal and fork, so a thread of pitop would freeze the target whenever pitop is
 * suspended. The process also lets go by just ending, which wakes no sleeping thread, and does so
 * in good order even if pitop is killed.
 */
#pragma once

#include "sampling/sources/ptrace/protocol.h"
#include "sampling/target.h"

struct tracer {
	struct tracer_link link;
	int pid;       /* 0 until it is started */
	bool sampling; /* a source of samples is open */
};

struct error *tracer_new(struct tracer **made);

/* It follows the target and its descendants, or with NULL only answers questions. */
struct error *tracer_start(struct tracer *tracer, const struct target *target);

/* Does not wait. */
struct error *tracer_order(struct tracer *tracer, const struct order *order);

/* With NULL, the process has no plan any more. Waits a moment if the tracer is behind. */
void tracer_order_plan(struct tracer *tracer, uint32_t pid, const struct capture_plan *plan);

/* Whether the process has ended unasked. */
bool tracer_is_gone(const struct tracer *tracer);

/* Lets go of all that it traces. Takes NULL too. */
void tracer_free(struct tracer *tracer);
