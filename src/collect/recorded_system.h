/*
 * Stands in for /proc and the running kernel where the events come from a file. Its process ids
 * and addresses are those of another time, and perhaps of another machine.
 */
#pragma once

#include "base/machine.h"
#include "runtimes/runtime.h"
#include "symbols/binary.h"
#include "symbols/names/kernel_names.h"

/* The name of a task that the file has not named. */
#define RECORDED_NAMELESS "[unknown]"

struct recorded_system {
	/* The binary stays the system's, until `free_binaries`. */
	struct binary *(*binary)(struct recorded_system *self, const struct code_mapping *mapping);
	struct kernel_name (*kernel_name)(struct recorded_system *self, uint64_t address);
	/* The collector calls it as it ends: their debug information counts towards its budget. */
	void (*free_binaries)(struct recorded_system *self);
	struct recording_origin origin;
};
