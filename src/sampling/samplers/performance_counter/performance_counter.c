/* Two trace points and the CPU's cycles: totals by counting, and functions by sampling. */
#include "sampling/samplers/common/counter_bank.h"
#include "sampling/samplers/common/event_sampling.h"
#include "sampling/samplers/samplers.h"

#define COUNTERS 2

static void start_sampling(struct sampler *self, struct bank_counter *counter,
			   const struct measure_description *measure)
{
	AUTO_FREE char *period_key = text_format("%s_period", measure->event_key);
	struct event_sampling sampling = { *measure,
					   settings_number(self->host->settings, period_key) };
	AUTO_ERROR struct error *error =
		event_sampling_start(self, &counter->point, sampling, &counter->sampling);

	counter->sampling_failed = error;
	if (error)
		counter->sampling = error_on_one_line(error);
}

static struct error *performance_counter_start(struct sampler *self)
{
	struct counter_bank *bank = counter_bank_of(self);

	for (size_t i = 0; i < COUNTERS; i++) {
		const struct measure_description *measure =
			&performance_counter_sampler.measures[i];
		struct bank_counter *counter = counter_bank_add_setting(bank, measure->event_key);

		if (counter)
			start_sampling(self, counter, measure);
	}
	counter_bank_add_event(bank, "cycles");
	return counter_bank_ready(bank);
}

// clang-format off
#define COUNTER(n, event) \
	{ "pec.perfcounter" #n, SETTING_TRACE_POINT, event, "Performance counter " #n, \
	  "What counter " #n " counts. A bare number is an ARM11 event.", \
	  .number_catalog = "arm11", .counter = (n) }

#define PERIOD(n) \
	{ "pec.perfcounter" #n "_period", SETTING_NUMBER, "0", "Period of counter " #n, \
	  "The events between two samples of counter " #n ", or a prime near it. With 0, pitop " \
	  "chooses.", 0, LARGEST_EVENT_PERIOD, "events" }
// clang-format on

const struct sampler_type performance_counter_sampler = {
	.id = "pec",
	.name = "Performance counter sampler",
	.summary = "Counts two trace points beside the CPU's cycles.",
	.about = "Two trace points of your choice and the CPU's cycles: exact totals over time, "
		 "their ratios, MIPS and the clock. The measures counter1 and counter2 show "
		 "which functions cause the events.",
	.source = "The processor's counters, or the kernel's own events and tracepoints, through "
		  "the kernel module or perf_event_open.",
	.cost = "Next to nothing for counting. Sampling takes a few microseconds for each sample, "
		"and the automatic period keeps those to about 10,000 a second.",
	.needs = "Hardware counters for events such as instructions; most virtual machines have "
		 "none, but count page-faults. Tracepoints and context-switches need root as a "
		 "rule.",
	.usual_fix =
		"To count an event of the kernel: pitop config set pec.perfcounter1 page-faults",
	.options = {
		COUNTER(1, "instructions"),
		COUNTER(2, "cache-misses"),
		PERIOD(1),
		PERIOD(2),
		READING_PERIOD("pec", "250"),
		COUNTER_CATALOG("pec"),
	},
	.views = { &counters_view },
	.measures = {
		{ "counter1", .unit = UNIT_EVENTS, .event_key = "pec.perfcounter1" },
		{ "counter2", .unit = UNIT_EVENTS, .event_key = "pec.perfcounter2" },
	},
	.size = sizeof(struct counter_bank),
	.start = performance_counter_start,
	.poll = counter_bank_poll,
	.stop = counter_bank_stop,
};
