/*
 * The counters of one sampler, and their tracks. Each counter has the amounts "count", "enabled"
 * (nanoseconds) and, where it was multiplexed, "missed". Their labels name the counter and its
 * event, so that a changed counter is another series.
 */
#pragma once

#include "sampling/counter.h"
#include "sampling/sampler.h"

/* The option `catalog` of a section that has counters. */
// clang-format off
#define COUNTER_CATALOG(section) \
	{ section ".catalog", SETTING_CATALOG, "", "Catalog", \
	  "Gives this section's counters more names, and their bare numbers another meaning." }
// clang-format on

extern const struct track_view counters_view;

struct bank_counter {
	const char *name; /* "perfcounter1" */
	struct trace_point point;
	struct counter events;
	char *failure;	/* why it does not count, or NULL */
	char *sampling; /* how it is sampled or why not; the sampler may set it */
	bool sampling_failed;
	uint64_t counted_until;
	bool scaled; /* it has been multiplexed */
};

/* The whole state of a sampler that counts. */
struct counter_bank {
	struct sampler sampler;
	VECTOR(struct bank_counter) counters;
	uint64_t polled;
	bool running; /* the first poll is over */
};

static inline struct counter_bank *counter_bank_of(struct sampler *sampler)
{
	return container_of(sampler, struct counter_bank, sampler);
}

/* Starts a counter for the setting with this key. Returns NULL unless it counts. */
struct bank_counter *counter_bank_add_setting(struct counter_bank *bank, const char *key);

/* Starts a counter that is called as its event is. */
void counter_bank_add_event(struct counter_bank *bank, const char *event);

/* After the last was added: describes the counters, or says why none of them counts. */
struct error *counter_bank_ready(struct counter_bank *bank);

/* The sampler's operations. */
struct error *counter_bank_poll(struct sampler *self, enum poll_reason reason);
void counter_bank_stop(struct sampler *self);
