/* Whole stacks. It has no source of its own: while it is on, other samplers' samples bring them. */
#include <inttypes.h>

#include "sampling/samplers/samplers.h"

static struct error *function_call_start(struct sampler *self)
{
	sampler_describe(self, "up to %" PRIu64 " kB of stack with each sample",
			 self->host->settings->gfc.stack_copy_kb);
	return NULL;
}

const struct sampler_type function_call_sampler = {
	.name = "Function call sampler",
	.measures = "The whole stack of each sample, user and kernel. While it is off, only the "
		    "executing function is known.",
	.source = "The registers and a copy of the stack, followed through each binary's own "
		  "unwind table. The copy is dropped at once, and never saved.",
	.cost = "Copying the stack in use: a few microseconds for each sample.",
	.needs = "Nothing: no frame pointers, debug packages or rebuild.",
	.start = function_call_start,
};
