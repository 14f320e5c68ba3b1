#include "sampling/backend.h"

#include <sched.h>

#include "os/perf_open.h"
#include "sampling/sources/evdev.h"
#include "sampling/sources/module/module.h"
#include "sampling/sources/perf/backend.h"
#include "sampling/sources/perf/counter.h"
#include "sampling/sources/perf/handler_times.h"
#include "sampling/sources/perf/traced_calls.h"
#include "sampling/sources/ptrace/backend.h"

struct error *backend_check_perf(enum target_kind kind)
{
	struct perf_event_attr timer = { .type = PERF_TYPE_SOFTWARE,
					 .config = PERF_COUNT_SW_CPU_CLOCK,
					 .exclude_kernel = true };
	bool system = kind == TARGET_SYSTEM;
	int code = perf_open_probe(&timer, system ? sched_getcpu() : -1);

	return code ? perf_open_error("", code, &timer, system ? PERF_EVERY_TASK : 0) : NULL;
}

/* The best first. The last needs no check: where it is denied, attaching says why. */
static const struct backend backends[] = {
	{
		.name = "module",
		.means = "the kernel module",
		.reads_task_ids = true,
		.check = module_check,
		.open_tasks = perf_tasks_open,
		.open_samples = module_samples_open,
		.open_capturing = module_capturing_open,
		.open_counter = module_counter_open,
		.open_calls = module_calls_open,
		.open_handlers = module_handlers_open,
		.open_input = module_input_open,
	},
	{
		.name = "perf",
		.means = "perf_event_open",
		.reserves_whole_copy = true,
		.open_tasks = perf_tasks_open,
		.open_samples = perf_samples_open,
		.open_capturing = perf_capturing_open,
		.open_counter = perf_counter_open,
		.open_calls = traced_calls_open,
		.open_handlers = traced_handlers_open,
		.open_input = evdev_open,
	},
	{
		.name = "ptrace",
		.means = "ptrace",
		.reads_task_ids = true,
		.stops_threads = true,
		.shortest_period_ms = PTRACE_SHORTEST_PERIOD_MS,
		.attach = ptrace_attach,
		.detach = ptrace_detach,
		.open_tasks = ptrace_tasks_open,
		.open_samples = ptrace_samples_open,
		.open_counter = perf_counter_open,
		.open_calls = traced_calls_open,
		.open_handlers = traced_handlers_open,
		.open_input = evdev_open,
	},
};

const struct backend *backend_at(size_t index)
{
	return index < ARRAY_SIZE(backends) ? &backends[index] : NULL;
}

struct error *backend_choose(const char *name, const struct backend **backend)
{
	bool any = !strcmp(name, "auto");
	AUTO_ERROR struct error *perf_denied = any ? backend_check_perf(TARGET_COMMAND) : NULL;

	array_for_each(candidate, backends) {
		if (!any && strcmp(name, candidate->name) != 0)
			continue;
		if (perf_denied && candidate->open_tasks == perf_tasks_open)
			continue;
		struct error *error = candidate->check ? candidate->check() : NULL;

		*backend = candidate;
		if (!error || !any)
			return error;
		error_free(error);
	}
	return error_usage("no back end \"%s\"; --backend takes auto, module, perf or ptrace",
			   name);
}

/* A process that was named must be allowed itself, whatever the others and its children are. */
static struct error *check_each_process(const struct backend *backend, const struct target *target)
{
	vector_for_each(pid, &target->processes) {
		struct target alone = { TARGET_PROCESSES, { pid, 1 } };
		struct source *source;

		TRY(backend->open_tasks(&alone, &source));
		source->operations->close(source);
	}
	return NULL;
}

struct error *backend_attach(const struct backend *backend, struct target *target)
{
	if (!backend->attach)
		return target->kind == TARGET_PROCESSES ? check_each_process(backend, target) :
							  NULL;
	struct error *error = backend->attach(target);
	AUTO_ERROR struct error *perf_denied = error ? backend_check_perf(target->kind) : NULL;

	return perf_denied ? error_append(error, "\nNor can the perf back end: %s",
					  perf_denied->message) :
			     error;
}

void backend_detach(const struct backend *backend, struct target *target)
{
	if (backend && backend->detach)
		backend->detach(target);
}
