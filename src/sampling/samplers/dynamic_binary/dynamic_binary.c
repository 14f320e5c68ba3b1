/* Binaries loaded over time. The collector writes the track, since it is what opens the files. */
#include "sampling/samplers/samplers.h"

static void dynamic_binary_add_content(UNUSED const struct settings *settings,
				       UNUSED const struct backend *backend,
				       struct sample_content *content)
{
	content->lists_binaries = true;
	content->names_jit_code = true;
}

const struct sampler_type dynamic_binary_sampler = {
	.name = "Dynamic binary sampler",
	.about = "Which binaries are loaded and replaced over time, and the names of code that "
		 "JIT compilers make.",
	.source = "The kernel's records of executable mappings, and /tmp/perf-PID.map.",
	.cost = "A few bytes for each binary that a process loads.",
	.needs = "For JIT names, a runtime that writes its map: node --perf-basic-prof, for one.",
	.add_content = dynamic_binary_add_content,
};
