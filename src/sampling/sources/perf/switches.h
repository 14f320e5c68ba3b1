/* The source of EVENT_SWITCH: when the target's threads block, wake, and get and lose a CPU. */
#pragma once

#include "sampling/source.h"

/* `root` stands before /sys. */
struct error *perf_switches_open(const char *root, const struct target *target,
				 struct source **source);

/* Says which measure its losses are of. Call it before the source is drained. */
void perf_switches_count_losses(struct source *source, uint32_t measure);
