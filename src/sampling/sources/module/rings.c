#include "sampling/sources/module/rings.h"

#include <errno.h>

/* Those of offline CPUs too, which are sampled when they come back. */
struct error *module_rings_map(struct module_rings *rings, size_t size)
{
	for (uint32_t cpu = 0; cpu < rings->device.cpu_count; cpu++) {
		struct perf_ring ring = { -1, cpu };

		if (perf_ring_map(&ring, rings->device.fd, cpu, size))
			vector_push(&rings->rings, ring);
		else if (errno != ENXIO)
			return error_system(errno, "cannot map the kernel module's buffers");
	}
	if (!rings->rings.count)
		return error_new("the kernel module has a buffer for no CPU");
	ring_merge_init(&rings->merge, &rings->rings);
	return NULL;
}

void module_rings_close(struct module_rings *rings)
{
	ring_merge_free(&rings->merge);
	vector_for_each(ring, &rings->rings)
		perf_ring_close(ring);
	vector_free(&rings->rings);
	module_device_close(&rings->device);
}
