/* Two trace points and the CPU's cycles: totals by counting, and functions by sampling. */
#include "sampling/event_sampling.h"
#include "sampling/samplers/common/counter_bank.h"
#include "sampling/samplers/samplers.h"

static void start_sampling(struct sampler *self, struct bank_counter *counter, size_t index)
{
	struct event_sampling sampling = { performance_counter_sampler.measures[index],
					   self->host->settings->pec.periods[index] };
	AUTO_ERROR struct error *error =
		event_sampling_start(self, &counter->point, sampling, &counter->sampling);

	counter->sampling_failed = error;
	if (error)
		counter->sampling = error_on_one_line(error);
}

static struct error *performance_counter_start(struct sampler *self)
{
	static const char *const keys[PEC_COUNTERS] = { "pec.perfcounter1", "pec.perfcounter2" };
	struct counter_bank *bank = counter_bank_of(self);

	for (size_t i = 0; i < PEC_COUNTERS; i++) {
		struct bank_counter *counter = counter_bank_add_setting(bank, keys[i]);

		if (counter)
			start_sampling(self, counter, i);
	}
	counter_bank_add_event(bank, "cycles");
	return counter_bank_ready(bank);
}

const struct sampler_type performance_counter_sampler = {
	.name = "Performance counter sampler",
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
	.measures = { { "counter1", .unit = UNIT_EVENTS }, { "counter2", .unit = UNIT_EVENTS } },
	.size = sizeof(struct counter_bank),
	.start = performance_counter_start,
	.poll = counter_bank_poll,
	.stop = counter_bank_stop,
};
