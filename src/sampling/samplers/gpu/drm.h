/* GPU use from the statistics that DRM drivers put into /proc/PID/fdinfo. */
#pragma once

#include "sampling/samplers/gpu/gpu_use.h"

#define DRM_MAX_ENGINES 16

struct drm_engine {
	char name[GPU_NAME_SIZE];
	uint64_t busy_ns, cycles, total_cycles, capacity;
	bool has_time;
	double share; /* since the reading before, or GPU_NOT_KNOWN */
};

/* One open() of a device, however many descriptors and processes share it. */
struct drm_client {
	char device[GPU_NAME_SIZE];
	uint64_t id;
	uint32_t pid;
	int64_t memory_kb;
	struct drm_engine engines[DRM_MAX_ENGINES];
	size_t engine_count;
};

struct drm_descriptor {
	uint32_t pid, fd;
};

typedef VECTOR(struct drm_client) drm_client_vector;

/* A zeroed one knows nothing yet. */
struct drm {
	VECTOR(struct drm_descriptor) descriptors;
	drm_client_vector clients;
	uint64_t read_at;
};

/* Finds the processes' descriptors of GPUs anew. It looks at every descriptor that they have. */
void drm_scan(struct drm *drm, const char *root, const id_vector *pids);

/* Adds each process's memory, and the share of its busiest engine since the last call. */
void drm_read(struct drm *drm, const char *root, gpu_use_vector *uses);

void drm_free(struct drm *drm);
