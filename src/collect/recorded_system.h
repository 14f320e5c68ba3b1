/*
 * Stands in for /proc and the running kernel where the events come from a file. Its process ids
 * and addresses are those of another time, and perhaps of another machine.
 */
#pragma once

#include "base/machine.h"
#include "symbols/binary.h"
#include "symbols/names/kernel_names.h"

/* The name of a task that the file has not named. */
#define RECORDED_NAMELESS "[unknown]"

struct recorded_system {
	/* The binary stays the system's, and lives as long as it does. */
	struct binary *(*binary)(struct recorded_system *self, const struct code_mapping *mapping);
	struct kernel_name (*kernel_name)(struct recorded_system *self, uint64_t address);
	/* The frame of an address in a process's generated code, or NO_ID if that has no name. */
	uint32_t (*generated_frame)(struct recorded_system *self, uint32_t pid, uint64_t address);
};
