/* Who runs where: a sample at each period of CPU time, or of the trace point in gpp.event. */
#include <inttypes.h>

#include "base/clock.h"
#include "sampling/event_sampling.h"
#include "sampling/samplers/samplers.h"

static struct error *sample_on_time(struct sampler *self)
{
	static const struct measure_description cpu = { "cpu", "cpu-clock", .is_time = true };
	uint64_t period_ms = self->host->settings->samplers[SAMPLER_GPP].period_ms;
	struct perf_event_attr trigger = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = period_ms * NS_PER_MS,
		.exclude_idle = true,
	};

	TRY(sampler_sample(self, &cpu, (struct sample_request){ trigger }));
	sampler_describe(self, "%" PRIu64 " ms", period_ms);
	return NULL;
}

static struct error *sample_on_event(struct sampler *self)
{
	AUTO_TRACE_POINT struct trace_point point = { 0 };
	AUTO_FREE char *how = NULL;

	TRY(event_sampling_resolve(self, "gpp.event", &point));
	struct event_sampling sampling = { point.name, self->host->settings->gpp.event_period };

	TRY(error_wrap(event_sampling_start(self, &point, sampling, &how), "gpp.event %s",
		       point.name));
	sampler_describe(self, "%s, %s", point.name, how);
	return NULL;
}

static struct error *cpu_load_start(struct sampler *self)
{
	return *self->host->settings->gpp.event ? sample_on_event(self) : sample_on_time(self);
}

const struct sampler_type cpu_load_sampler = {
	.name = "CPU load sampler",
	.measures = "Which thread, binary and function is running. Every load table comes from it, "
		    "so it is always on.",
	.source = "A timer on each CPU, which needs no hardware counters; or the trace point in "
		  "its Event setting. The samples come through the back end that the header names.",
	.cost = "One interrupt for each period of CPU time that the target uses.",
	.needs = "The right to use perf_event_open. The whole system, and time spent in the "
		 "kernel, need root as a rule.",
	.takes_stacks = true,
	.start = cpu_load_start,
};
