/* Who runs where: a sample at each period of CPU time. */
#include <inttypes.h>

#include "base/clock.h"
#include "sampling/samplers/samplers.h"

static struct error *cpu_load_start(struct sampler *self)
{
	static const struct measure_description cpu = { "cpu", "cpu-clock", .is_time = true };
	uint64_t period_ms = self->host->settings->samplers[SAMPLER_GPP].period_ms;
	struct perf_event_attr trigger = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = period_ms * NS_PER_MS,
		.exclude_idle = true,
	};

	TRY(sampler_sample(self, &cpu, &trigger, NULL));
	sampler_describe(self, "%" PRIu64 " ms", period_ms);
	return NULL;
}

const struct sampler_type cpu_load_sampler = {
	.name = "CPU load sampler",
	.measures = "Which thread, binary and function is running. Every load table comes from it, "
		    "so it is always on.",
	.source = "A timer on each CPU, which needs no hardware counters.",
	.cost = "One interrupt for each period of CPU time that the target uses.",
	.needs = "The right to use perf_event_open. The whole system, and time spent in the "
		 "kernel, need root as a rule.",
	.takes_stacks = true,
	.start = cpu_load_start,
};
