/*
 * Load inside the address range of a program's own scheduler. The session marks the samples whose
 * user code is in the range, and this sampler counts them over time as the amount "samples".
 */
#include "sampling/samplers/native_os.h"

#include <inttypes.h>

#include "base/clock.h"
#include "sampling/samplers/samplers.h"

struct native_os {
	struct sampler sampler;
	uint64_t polled, samples;
};

static struct native_os *state_of(struct sampler *sampler)
{
	return container_of(sampler, struct native_os, sampler);
}

static const char *const not_split =
	"the load is not split by task: the perf back end cannot read the task id at a sample";

static struct error *native_os_start(struct sampler *self)
{
	uint64_t start = self->host->settings->nos.address_space_start;
	uint64_t end = self->host->settings->nos.address_space_end;

	if (!start && (!end || end == UINT64_MAX))
		return error_new("no address range is set; set nos.addr_space_start and "
				 "nos.addr_space_end to where the tasks' code is");
	if (end < start)
		return error_new("nos.addr_space_end is below nos.addr_space_start");
	state_of(self)->polled = clock_now();
	sampler_describe(self, "load from 0x%" PRIx64 " to 0x%" PRIx64 "; %s", start, end,
			 not_split);
	return NULL;
}

static void native_os_observe(struct sampler *self, const struct sample_event *sample)
{
	state_of(self)->samples += native_os_contains(self->host->settings, sample);
}

static struct error *native_os_poll(struct sampler *self, UNUSED bool last)
{
	static const struct series_description samples = { "samples", "samples", SERIES_AMOUNT };
	struct native_os *state = state_of(self);
	uint64_t now = clock_now(), span = now - state->polled;

	sampler_point(self, sampler_series(self, &samples), now, span, (int64_t)state->samples);
	sampler_caveat(self, now, span, not_split);
	state->samples = 0;
	state->polled = now;
	return NULL;
}

const struct sampler_type native_os_sampler = {
	.name = "Native OS task sampler",
	.measures = "The load inside an address range of the profiled program, such as that of a "
		    "coroutine scheduler or an RTOS simulator.",
	.source = "The user address of each sample of the CPU load sampler.",
	.cost = "Two comparisons for each sample.",
	.needs = "The range, as addresses in the running process. Splitting the load by the id at "
		 "the task address needs a back end that reads memory at a sample, which perf "
		 "does not.",
	.size = sizeof(struct native_os),
	.start = native_os_start,
	.poll = native_os_poll,
	.observe = native_os_observe,
};
