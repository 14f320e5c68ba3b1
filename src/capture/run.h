/* Runs a capture outside the kernel: on a stopped thread, or on a test's made-up memory. */
#pragma once

#include "base/common.h"
#include "capture/capture.h"

struct capture_memory {
	/* Returns whether all of it could be read. */
	bool (*read)(struct capture_memory *self, uint64_t address, void *to, size_t size);
};

/* Of the captures' source files. The build makes it. */
extern const uint64_t captures_checksum;

/* Set `thread` and `memory` in the run. The result lies in it, and is NULL for an unknown kind. */
const struct captured *capture_run(struct capture_run *run, const struct capture_plan *plan);

/* A plan with that block of the runtime's, and the lineage 0. */
struct capture_plan capture_plan_make(uint32_t kind, uint32_t version, const void *block,
				      size_t size);
