/* Events of the outer cache and the memory bus. They are counted, and not sampled. */
#include "sampling/samplers/common/counter_bank.h"
#include "sampling/samplers/samplers.h"

static struct error *l2_interconnect_start(struct sampler *self)
{
	struct counter_bank *bank = counter_bank_of(self);

	array_for_each(option, l2_interconnect_sampler.options)
		if (option->type == SETTING_TRACE_POINT)
			counter_bank_add_setting(bank, option->key);
	return counter_bank_ready(bank);
}

// clang-format off
#define L2_COUNTER(n, event) \
	{ "l2i.l2perfcounter" #n, SETTING_TRACE_POINT, event, "L2 counter " #n, \
	  "What cache counter " #n " counts. A bare number is an L210 event.", \
	  .number_catalog = "l210", .counter = (n) }

#define INTERCONNECT_COUNTER(n) \
	{ "l2i.intercperfcounter" #n, SETTING_TRACE_POINT, "", "Interconnect counter " #n, \
	  "What bus counter " #n " counts. A bare number is an interconnect event.", \
	  .number_catalog = "interconnect", .counter = (n) }
// clang-format on

const struct sampler_type l2_interconnect_sampler = {
	.id = "l2i",
	.name = "L2 and interconnect sampler",
	.summary = "Counts events of the outer cache and the memory bus.",
	.about = "Up to four events of the outer cache and two of the memory bus, as totals over "
		 "time. Where they must share counters, the totals are scaled and marked.",
	.source = "The processor's cache events and its uncore units, through the kernel module "
		  "or perf_event_open. An uncore unit counts for the whole system, whatever the "
		  "target is.",
	.cost = "Reading each counter once in a period.",
	.needs = "Hardware counters, which most virtual machines lack. Uncore units need root as a "
		 "rule.",
	.usual_fix = "For the events that this machine has: pitop events",
	.options = {
		L2_COUNTER(1, "LLC-loads"),
		L2_COUNTER(2, "LLC-load-misses"),
		L2_COUNTER(3, "LLC-stores"),
		L2_COUNTER(4, "LLC-store-misses"),
		INTERCONNECT_COUNTER(1),
		INTERCONNECT_COUNTER(2),
		READING_PERIOD("l2i", "250"),
		COUNTER_CATALOG("l2i"),
	},
	.views = { &counters_view },
	.size = sizeof(struct counter_bank),
	.start = l2_interconnect_start,
	.poll = counter_bank_poll,
	.stop = counter_bank_stop,
};
