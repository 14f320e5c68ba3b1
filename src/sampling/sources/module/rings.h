/* A session of the module that gives records, and its rings: one for each CPU. */
#pragma once

#include "sampling/sources/module/device.h"
#include "sampling/sources/perf/ring_merge.h"

struct module_rings {
	struct module_device device;
	perf_rings rings;
	struct ring_merge merge;
};

/* Maps the rings of the device's session, which has been started with that size. */
struct error *module_rings_map(struct module_rings *rings, size_t size);

/* Closes the device too, which ends the session. */
void module_rings_close(struct module_rings *rings);
