/* What the GPU sampler's two readers, DRM and NVML, tell it. */
#pragma once

#include "base/vector.h"

#define GPU_NAME_SIZE 48
#define GPU_NOT_KNOWN (-1)

/* One process on one device. */
struct gpu_use {
	uint32_t pid;
	char device[GPU_NAME_SIZE];
	double busy;	   /* a share of the span; or GPU_NOT_KNOWN */
	uint64_t span;	   /* which ends now */
	int64_t memory_kb; /* or GPU_NOT_KNOWN */
};

typedef VECTOR(struct gpu_use) gpu_use_vector;

/* Finds the entry, or adds one of which nothing is known. */
struct gpu_use *gpu_use_of(gpu_use_vector *uses, uint32_t pid, const char *device);
