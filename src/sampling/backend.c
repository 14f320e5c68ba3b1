#include "sampling/backend.h"

#include "sampling/module/module.h"
#include "sampling/perf/backend.h"
#include "sampling/perf/counter.h"
#include "sampling/samplers/devices/evdev.h"
#include "sampling/samplers/interrupts/handler_times.h"
#include "sampling/samplers/system_calls/traced_calls.h"

/* The best first. The last needs no check: where it is denied, its sources say why. */
static const struct backend backends[] = {
	{
		.name = "module",
		.means = "the kernel module",
		.reads_task_ids = true,
		.check = module_check,
		.open_tasks = perf_tasks_open,
		.open_samples = module_samples_open,
		.open_counter = module_counter_open,
		.open_calls = module_calls_open,
		.open_handlers = module_handlers_open,
		.open_input = module_input_open,
	},
	{
		.name = "perf",
		.means = "perf_event_open",
		.open_tasks = perf_tasks_open,
		.open_samples = perf_samples_open,
		.open_counter = perf_counter_open,
		.open_calls = traced_calls_open,
		.open_handlers = traced_handlers_open,
		.open_input = evdev_open,
	},
};

struct error *backend_choose(const char *name, const struct backend **backend)
{
	bool any = !strcmp(name, "auto");

	array_for_each(candidate, backends) {
		if (!any && strcmp(name, candidate->name) != 0)
			continue;
		struct error *error = candidate->check ? candidate->check() : NULL;

		*backend = candidate;
		if (!error || !any)
			return error;
		error_free(error);
	}
	if (!strcmp(name, "ptrace"))
		return error_new("this version of pitop has no %s back end; use --backend perf",
				 name);
	return error_usage("no back end \"%s\"; --backend takes auto, module, perf or ptrace",
			   name);
}
