/*
 * Load inside the address range of a program's own scheduler. The collector marks the samples whose
 * user code is in the range, and this sampler counts them over time as the amount "samples".
 */
#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "sampling/samplers/samplers.h"

struct native_os {
	struct sampler sampler;
	uint64_t polled, samples;
	char *not_split;    /* why no task is known, or NULL */
	bool missed_a_task; /* since the last poll */
};

static struct native_os *state_of(struct sampler *sampler)
{
	return container_of(sampler, struct native_os, sampler);
}

static char *why_not_split(const struct sampler_host *host)
{
	if (!host->backend->reads_task_ids)
		return text_format("the load is not split by task: the %s back end cannot read the "
				   "task id at a sample",
				   host->backend->name);
	if (!host->content.task_address)
		return text_copy("the load is not split by task: nos.task_address is not set");
	return NULL;
}

static void native_os_add_content(const struct settings *settings, const struct backend *backend,
				  struct sample_content *content)
{
	uint64_t start = settings_number(settings, "nos.addr_space_start");
	uint64_t end = settings_number(settings, "nos.addr_space_end");

	content->task_address =
		backend->reads_task_ids ? settings_number(settings, "nos.task_address") : 0;
	/* All of the address space says nothing new, unless it is split. */
	bool is_set = start || (end && (end != UINT64_MAX || content->task_address));

	content->native_tasks = (struct task_range){ is_set && start <= end, start, end };
}

static struct error *native_os_start(struct sampler *self)
{
	struct native_os *state = state_of(self);
	uint64_t start = self->host->content.native_tasks.first;
	uint64_t end = self->host->content.native_tasks.last;

	state->not_split = why_not_split(self->host);
	if (end < start)
		return error_new("nos.addr_space_end is below nos.addr_space_start");
	if (!self->host->content.native_tasks.is_set)
		return error_new("no address range is set; set nos.addr_space_start and "
				 "nos.addr_space_end to where the tasks' code is");
	AUTO_FREE char *split =
		text_format("split by the task id at 0x%" PRIx64 ", which %s reads",
			    self->host->content.task_address, self->host->backend->means);

	state->polled = clock_now();
	sampler_describe(self, "load from 0x%" PRIx64 " to 0x%" PRIx64 "; %s", start, end,
			 state->not_split ?: split);
	return NULL;
}

static void native_os_on_event(struct sampler *self, const struct event *event)
{
	if (!task_range_contains(&self->host->content.native_tasks, &event->sample))
		return;
	state_of(self)->samples++;
	state_of(self)->missed_a_task |= !event->sample.has_task;
}

static struct error *native_os_poll(struct sampler *self, UNUSED enum poll_reason reason)
{
	static const struct series_description samples = { "samples", "samples", SERIES_AMOUNT };
	struct native_os *state = state_of(self);
	uint64_t now = clock_now(), span = now - state->polled;

	sampler_point(self, sampler_series(self, &samples), now, span, (int64_t)state->samples);
	if (state->not_split)
		sampler_caveat(self, now, span, state->not_split);
	else if (state->missed_a_task)
		sampler_caveat(
			self, now, span,
			"the row without a task has the samples at which nos.task_address was "
			"not in the process's memory");
	state->missed_a_task = false;
	state->samples = 0;
	state->polled = now;
	return NULL;
}

static void native_os_stop(struct sampler *self)
{
	free(state_of(self)->not_split);
}

extern const struct track_view native_tasks_view;

const struct sampler_type native_os_sampler = {
	.id = "nos",
	.name = "Native OS task sampler",
	.summary = "Splits a program's load by the tasks that it schedules.",
	.about = "The load inside an address range of the profiled program, such as that of a "
		 "coroutine scheduler or an RTOS simulator.",
	.source = "The user address of each sample of the CPU load sampler, and the 32 bits at "
		  "the task address in the sampled process.",
	.cost = "Two comparisons for each sample.",
	.needs = "The range, as addresses in the running process. Splitting the load by the id at "
		 "the task address needs the module or the ptrace back end, since perf cannot "
		 "read memory at a sample.",
	.usual_fix = "pitop config set nos.addr_space_start ADDRESS, and the same for "
		     "nos.addr_space_end",
	.options = {
		{ "nos.task_address", SETTING_ADDRESS, "0x0", "Task address",
		  "Where the program keeps the 32-bit id of its running task.", 0, UINT64_MAX },
		{ "nos.addr_space_start", SETTING_ADDRESS, "0x0", "Address space start",
		  "The lowest address of the tasks' code.", 0, UINT64_MAX },
		{ "nos.addr_space_end", SETTING_ADDRESS, "0xFFFFFFFFFFFFFFFF", "Address space end",
		  "The highest address of the tasks' code.", 0, UINT64_MAX },
	},
	.views = { &native_tasks_view },
	.events = ON_LOAD_SAMPLES,
	.size = sizeof(struct native_os),
	.add_content = native_os_add_content,
	.start = native_os_start,
	.poll = native_os_poll,
	.on_event = native_os_on_event,
	.stop = native_os_stop,
};
