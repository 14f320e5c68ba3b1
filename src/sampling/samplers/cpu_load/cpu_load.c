/* Who runs where: a sample at each period of CPU time, or of the trace point in gpp.event. */
#include <math.h>

#include "base/clock.h"
#include "sampling/period.h"
#include "sampling/samplers/common/event_sampling.h"
#include "sampling/samplers/samplers.h"
#include "sampling/sources/perf/spawners.h"

struct cpu_load {
	struct sampler sampler;
	struct spawners spawners;
};

static struct cpu_load *cpu_load_of(struct sampler *sampler)
{
	return container_of(sampler, struct cpu_load, sampler);
}

static void cpu_load_on_event(struct sampler *self, const struct event *event)
{
	if (self->host->target->kind != TARGET_SYSTEM && !self->host->backend->stops_threads)
		spawners_follow(&cpu_load_of(self)->spawners, event);
}

static void cpu_load_stop(struct sampler *self)
{
	spawners_free(&cpu_load_of(self)->spawners);
}

static struct error *sample_on_time(struct sampler *self)
{
	uint64_t asked =
		MAX(sampler_period(self), self->host->backend->shortest_period_ms * NS_PER_MS);
	/* The tracer's ticks come at random, so they need no odd period. */
	uint64_t period = self->host->target->tracer ? asked : period_draw_time(asked, 0);
	struct measure_description cpu = cpu_load_sampler.measures[0];
	struct perf_event_attr trigger = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = period,
		.exclude_idle = true,
	};

	cpu.cpu_period = period;
	TRY(sampler_sample(self, &cpu, (struct sample_request){ trigger }));
	sampler_describe(self, "%g ms", round((double)period / (10 * NS_PER_US)) / 100);
	return NULL;
}

static struct error *sample_on_event(struct sampler *self)
{
	AUTO_TRACE_POINT struct trace_point point = { 0 };
	AUTO_FREE char *how = NULL;

	TRY(event_sampling_resolve(self, "gpp.event", &point));
	struct event_sampling sampling = {
		{ point.name }, settings_number(self->host->settings, "gpp.event_period")
	};

	TRY(error_wrap(event_sampling_start(self, &point, sampling, &how), "gpp.event %s",
		       point.name));
	sampler_describe(self, "%s, %s", point.name, how);
	return NULL;
}

static struct error *cpu_load_start(struct sampler *self)
{
	if (!*settings_text(self->host->settings, "gpp.event"))
		return sample_on_time(self);
	return error_append(sample_on_event(self),
			    "\nTo sample on time again: pitop config set gpp.event ''");
}

static const char *cpu_load_fall_back(struct settings *settings)
{
	if (!*settings_text(settings, "gpp.event"))
		return NULL;
	error_free(settings_option_parse(settings_option_lookup(settings->options, "gpp.event"), "",
					 settings, NULL));
	return "Sampling on time instead";
}

const struct sampler_type cpu_load_sampler = {
	.id = "gpp",
	.name = "CPU load sampler",
	.summary = "Samples which code runs. It is always on.",
	.about = "Which thread, binary and function is running. Every load table comes from it, "
		 "so it is always on.",
	.source = "A timer on each CPU, which needs no hardware counters; or the trace point in "
		  "its Event setting. The samples come through the back end that the header names.",
	.cost = "One interrupt for each period of CPU time that the target uses; with ptrace, one "
		"brief stop.",
	.needs = "The right to use perf_event_open or ptrace. The whole system, and time spent in "
		 "the kernel, need root as a rule.",
	.on_by_default = true,
	.options = {
		{ "gpp.sampling_period_ms", SETTING_NUMBER, "1", "Sampling period",
		  "The CPU time between two samples, less up to 4 % to keep out of step with "
		  "programs.", 1, 10000, "ms" },
		{ "gpp.event", SETTING_TRACE_POINT, "", "Event",
		  "Samples on this trace point. Empty samples on CPU time. A bare number is "
		  "an ARM11 event.", .number_catalog = "arm11" },
		{ "gpp.event_period", SETTING_NUMBER, "0", "Event period",
		  "The events between two samples, or a prime near it. With 0, pitop chooses.",
		  0, LARGEST_EVENT_PERIOD, "events" },
	},
	.role = GIVES_LOAD,
	.measures = { { "cpu", "cpu-clock", UNIT_NANOSECONDS } },
	.events = ON_TASKS,
	.size = sizeof(struct cpu_load),
	.start = cpu_load_start,
	.on_event = cpu_load_on_event,
	.stop = cpu_load_stop,
	.fall_back = cpu_load_fall_back,
};
