/* Events of the outer cache and the memory bus. They are counted, and not sampled. */
#include "sampling/samplers/common/counter_bank.h"
#include "sampling/samplers/samplers.h"

static struct error *l2_interconnect_start(struct sampler *self)
{
	struct counter_bank *bank = counter_bank_of(self);

	settings_for_each_option(option)
		if (option->sampler == SAMPLER_L2I && option->type == SETTING_TRACE_POINT)
			counter_bank_add_setting(bank, option->key);
	return counter_bank_ready(bank);
}

const struct sampler_type l2_interconnect_sampler = {
	.name = "L2 and interconnect sampler",
	.about = "Up to four events of the outer cache and two of the memory bus, as totals over "
		 "time. Where they must share counters, the totals are scaled and marked.",
	.source = "The processor's cache events and its uncore units, through the kernel module "
		  "or perf_event_open. An uncore unit counts for the whole system, whatever the "
		  "target is.",
	.cost = "Reading each counter once in a period.",
	.needs = "Hardware counters, which most virtual machines lack. Uncore units need root as a "
		 "rule.",
	.usual_fix = "For the events that this machine has: pitop events",
	.size = sizeof(struct counter_bank),
	.start = l2_interconnect_start,
	.poll = counter_bank_poll,
	.stop = counter_bank_stop,
};
