/* Binaries loaded over time. The session writes its track, since it is what opens the files. */
#include "sampling/samplers/samplers.h"

const struct sampler_type dynamic_binary_sampler = {
	.name = "Dynamic binary sampler",
	.measures = "Which binaries are loaded and replaced over time, and the names of code that "
		    "JIT compilers make.",
	.source = "The kernel's records of executable mappings, and /tmp/perf-PID.map.",
	.cost = "A few bytes for each binary that a process loads.",
	.needs = "For JIT names, a runtime that writes its map: node --perf-basic-prof, for one.",
};
