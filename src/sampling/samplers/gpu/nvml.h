/* GPU use from NVIDIA's management library, which is loaded only where it is installed. */
#pragma once

#include "base/error.h"
#include "sampling/samplers/gpu/gpu_use.h"

struct nvml;

/* Sets *nvml to NULL, without an error, where the library is not installed. */
struct error *nvml_open(const char *root, struct nvml **nvml);

/* Adds every process that uses a device. Busy shares come once a second, and at the last call. */
void nvml_read(struct nvml *nvml, bool last, gpu_use_vector *uses);

void nvml_close(struct nvml *nvml);
