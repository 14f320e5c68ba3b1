/* Generated code without a name is one function for each region of memory that holds such code. */
#pragma once

#include "profile/recorder.h"
#include "symbols/address_space.h"

struct code_region {
	uint64_t start, end;
	uint32_t function;
};

/* A zeroed one is empty. Processes share it, so that forked workers share their rows. */
struct code_regions {
	VECTOR(struct code_region) known;
	uint32_t epoch;
};

/* A new frame for an address in the generated code of that space. */
uint32_t regions_frame(struct code_regions *regions, struct recorder *recorder,
		       const struct address_space *space, const struct binary *anonymous,
		       uint64_t address);

void regions_free(struct code_regions *regions);
