/* Binaries loaded over time. The collector writes the track, since it is what opens the files. */
#include "sampling/samplers/samplers.h"

extern const struct track_view loaded_view;

const struct sampler_type dynamic_binary_sampler = {
	.id = "itt",
	.name = "Dynamic binary sampler",
	.summary = "Lists binaries as they load, and names JIT code.",
	.about = "Which binaries are loaded and replaced over time, and the names of code that "
		 "JIT compilers make.",
	.source = "The kernel's records of executable mappings, and /tmp/perf-PID.map.",
	.cost = "A few bytes for each binary that a process loads.",
	.needs =
		"For JIT names, a runtime that writes its map. Python, Java and Node.js need none.",
	.on_by_default = true,
	.views = { &loaded_view },
	.role = GIVES_BINARIES,
};
