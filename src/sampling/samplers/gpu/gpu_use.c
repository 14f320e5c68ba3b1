#include "sampling/samplers/gpu/gpu_use.h"

#include "base/text.h"

struct gpu_use *gpu_use_of(gpu_use_vector *uses, uint32_t pid, const char *device)
{
	struct gpu_use fresh = { pid, .busy = GPU_NOT_KNOWN, .memory_kb = GPU_NOT_KNOWN };

	text_set(fresh.device, sizeof(fresh.device), device);
	vector_for_each(use, uses)
		if (use->pid == pid && !strcmp(use->device, fresh.device))
			return use;
	vector_push(uses, fresh);
	return vector_last(uses);
}
