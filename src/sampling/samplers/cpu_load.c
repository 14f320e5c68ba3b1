/* Who runs where: a sample at each period of CPU time, or of the trace point in gpp.event. */
#include <math.h>

#include "base/clock.h"
#include "sampling/event_sampling.h"
#include "sampling/period.h"
#include "sampling/process_clocks.h"
#include "sampling/samplers/samplers.h"

#define COUNTING_PERIOD (500 * NS_PER_MS)

struct cpu_load {
	struct sampler sampler;
	struct counter cpu_time;
	struct process_clocks clocks;
	bool counting;
	uint64_t counted_until;
};

static struct cpu_load *cpu_load_of(struct sampler *sampler)
{
	return container_of(sampler, struct cpu_load, sampler);
}

/*
 * Each new thread starts its period from 0, so one that ends sooner is never sampled. The true CPU
 * time is therefore counted beside the samples, and the tables can say how much they lack.
 */
static void count_cpu_time(struct cpu_load *self)
{
	const struct target *target = self->sampler.host->target;
	struct trace_point_encoding clock = { .type = PERF_TYPE_SOFTWARE,
					      .config = PERF_COUNT_SW_TASK_CLOCK };
	/* A clock runs in the kernel too, whatever is excluded. */
	struct trace_point point = { "task-clock", .encodings = { &clock, 1 },
				     .exclude_kernel = true };

	if (target->kind == TARGET_SYSTEM)
		return;
	self->counted_until = clock_now();
	AUTO_ERROR struct error *error =
		self->sampler.host->backend->open_counter(&self->cpu_time, &point, target);

	self->counting = !error;
	process_clocks_advance(&self->clocks, &target->processes);
}

/* The tracer's count is the scheduler's already. */
static uint64_t time_used(struct cpu_load *self, uint64_t counted)
{
	const struct target *target = self->sampler.host->target;

	if (target->tracer)
		return counted;
	return process_clocks_reconcile(
		&self->clocks, process_clocks_advance(&self->clocks, &target->processes), counted);
}

static struct error *cpu_load_poll(struct sampler *sampler, UNUSED bool last)
{
	static const struct series_description cpu_time = { "cpu_time", "ns", SERIES_AMOUNT };
	struct cpu_load *self = cpu_load_of(sampler);
	struct counter_step step;
	uint64_t now = clock_now();

	sampler->next_poll = self->counting ? now + COUNTING_PERIOD : TIME_NEVER;
	if (self->counting && counter_advance(&self->cpu_time, &step)) {
		sampler_point(sampler, sampler_series(sampler, &cpu_time), now,
			      now - self->counted_until, (int64_t)time_used(self, step.count));
		self->counted_until = now;
	}
	return NULL;
}

static void cpu_load_stop(struct sampler *sampler)
{
	counter_close(&cpu_load_of(sampler)->cpu_time);
	process_clocks_free(&cpu_load_of(sampler)->clocks);
}

static struct error *sample_on_time(struct sampler *self)
{
	static const struct measure_description cpu = { "cpu", "cpu-clock", .is_time = true };
	uint64_t period_ms = MAX(self->host->settings->samplers[SAMPLER_GPP].period_ms,
				 self->host->backend->shortest_period_ms);
	/* The tracer's ticks come at random, so they need no odd period. */
	uint64_t period = self->host->target->tracer ? period_ms * NS_PER_MS :
						       period_draw_time(period_ms * NS_PER_MS, 0);
	struct perf_event_attr trigger = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = period,
		.exclude_idle = true,
	};

	TRY(sampler_sample(self, &cpu, (struct sample_request){ trigger }));
	count_cpu_time(cpu_load_of(self));
	sampler_describe(self, "%g ms", round((double)period / (10 * NS_PER_US)) / 100);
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
	if (!*self->host->settings->gpp.event)
		return sample_on_time(self);
	return error_append(sample_on_event(self),
			    "\nTo sample on time again: pitop config set gpp.event ''");
}

const struct sampler_type cpu_load_sampler = {
	.name = "CPU load sampler",
	.measures = "Which thread, binary and function is running. Every load table comes from it, "
		    "so it is always on.",
	.source = "A timer on each CPU, which needs no hardware counters; or the trace point in "
		  "its Event setting. The samples come through the back end that the header names.",
	.cost = "One interrupt for each period of CPU time that the target uses; with ptrace, one "
		"brief stop.",
	.needs = "The right to use perf_event_open or ptrace. The whole system, and time spent in "
		 "the kernel, need root as a rule.",
	.takes_stacks = true,
	.size = sizeof(struct cpu_load),
	.start = cpu_load_start,
	.poll = cpu_load_poll,
	.stop = cpu_load_stop,
};
