/* Whole stacks. It has no source of its own: while it is on, other samplers' samples bring them. */
#include <inttypes.h>

#include "sampling/samplers/samplers.h"

static void function_call_add_content(const struct settings *settings,
				      UNUSED const struct backend *backend,
				      struct sample_content *content)
{
	uint64_t kb = settings_number(settings, "gfc.stack_copy_kb");

	content->stack_bytes = kb * 1024;
	content->stack_may_grow = kb == DEFAULT_STACK_COPY_KB;
	content->has_languages = settings_number(settings, "gfc.languages");
}

static struct error *function_call_start(struct sampler *self)
{
	sampler_describe(self, "up to %" PRIu64 " kB of stack with each sample",
			 settings_number(self->host->settings, "gfc.stack_copy_kb"));
	return NULL;
}

const struct sampler_type function_call_sampler = {
	.id = "gfc",
	.name = "Function call sampler",
	.summary = "Follows each sample's stack to find its callers.",
	.about = "The whole stack of each sample, user and kernel. While it is off, only the "
		 "executing function is known.",
	.source = "The registers and a copy of the stack, followed through each binary's own "
		  "unwind table. The copy is dropped at once, and never saved.",
	.cost = "Copying the stack in use: a few microseconds for each sample.",
	.needs = "Nothing: no frame pointers, debug packages or rebuild.",
	.on_by_default = true,
	.options = {
		{ "gfc.stack_copy_kb", SETTING_NUMBER, "32", "Stack copy size", "How much of the stack a sample copies. At 32, the copy grows where stacks need more.", 1, LARGEST_STACK_COPY_KB, "kB" },
		{ "gfc.languages", SETTING_SWITCH, "true", "Languages", "Shows the functions of Python, Java and JavaScript, which it reads from the process's memory." },
	},
	.role = GIVES_STACKS,
	.add_content = function_call_add_content,
	.start = function_call_start,
};
