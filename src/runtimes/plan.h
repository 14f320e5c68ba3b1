/*
 * For a runtime whose frames must be read at the sample's instant: capture/capture.h says how to
 * write the capture. `kind` is its row in capture/list.h.
 */
#pragma once

#include "capture/captured.h"
#include "runtimes/runtime.h"

/*
 * Gives the process a plan, or replaces it; a result repeats the version of the plan that it
 * followed. A forked child has its parent's plan from its first sample, before its own instance is
 * attached, and an exec drops it. A process has one plan: false if it is another runtime's.
 */
bool runtime_give_plan(struct runtime_instance *self, uint32_t kind, uint32_t version,
		       const void *block, size_t size);

/* The process's plan of that kind, which it may have inherited; or NULL. */
const struct capture_plan *runtime_plan(const struct runtime_instance *self, uint32_t kind);

/*
 * What was read at the present sample, from begin_sample() until its last frame is translated. NULL
 * if the sample was taken before the plan took effect, or on a road that cannot capture.
 */
static inline const struct captured *runtime_captured(const struct runtime_instance *self,
						      uint32_t kind)
{
	const struct captured *captured = self->process->captured;

	return captured && captured->label.kind == kind ? captured : NULL;
}

/* Results that are on their way are dropped. */
void runtime_withdraw_plan(struct runtime_instance *self, uint32_t kind);
