/* Whole stacks. It has no source of its own: while it is on, other samplers' samples bring them. */
#include <inttypes.h>

#include "sampling/samplers/samplers.h"

static void function_call_add_content(const struct settings *settings,
				      UNUSED const struct backend *backend,
				      struct sample_content *content)
{
	content->stack_bytes = settings->gfc.stack_copy_kb * 1024;
	content->stack_may_grow = settings->gfc.stack_copy_kb == DEFAULT_STACK_COPY_KB;
}

static struct error *function_call_start(struct sampler *self)
{
	sampler_describe(self, "up to %" PRIu64 " kB of stack with each sample",
			 self->host->settings->gfc.stack_copy_kb);
	return NULL;
}

const struct sampler_type function_call_sampler = {
	.name = "Function call sampler",
	.about = "The whole stack of each sample, user and kernel. While it is off, only the "
		 "executing function is known.",
	.source = "The registers and a copy of the stack, followed through each binary's own "
		  "unwind table. The copy is dropped at once, and never saved.",
	.cost = "Copying the stack in use: a few microseconds for each sample.",
	.needs = "Nothing: no frame pointers, debug packages or rebuild.",
	.add_content = function_call_add_content,
	.start = function_call_start,
};
