/*
 * A source of events, and the back ends that open them. Once a source has been handed to the
 * drain, its operations are called on the draining thread or under its lock, and must not block.
 */
#pragma once

#include <linux/perf_event.h>

#include "base/error.h"
#include "sampling/event.h"
#include "sampling/target.h"

struct source;

struct source_operations {
	/* Looks for new events. Returns the time of the oldest, or TIME_NEVER. */
	uint64_t (*refresh)(struct source *self);
	/* Hands over the oldest. Returns the time of the next, or TIME_NEVER. */
	uint64_t (*take)(struct source *self, struct event_sink *sink);
	/* Makes no more events. Those that it holds can still be taken. */
	void (*disable)(struct source *self);
	/* After the last was taken: reports losses that no event has told of. May be NULL. */
	void (*settle)(struct source *self, struct event_sink *sink);
	void (*close)(struct source *self);
};

struct source {
	const struct source_operations *operations;
	VECTOR(int) fds; /* one of these turns readable when the source should be drained soon */
	bool user_only;	 /* it is not allowed to see the kernel */
};

struct sample_request {
	/*
	 * What to sample on: its type, configs, exclusions, precision, and period or frequency.
	 * With neither of the last two, the period follows how often the event comes.
	 */
	struct perf_event_attr trigger;
	uint32_t measure;
	uint32_t stack_bytes;  /* 0: the executing function only */
	const id_vector *cpus; /* the only CPUs that have the event; NULL or empty for all */
	bool charge_user;      /* as in a sample_event */
	bool skips_pitop;      /* leave out pitop's own threads */
};

struct backend {
	const char *name;
	/* Mappings, names, forks and exits. */
	struct error *(*open_tasks)(const struct target *target, struct source **source);
	struct error *(*open_samples)(const struct target *target,
				      const struct sample_request *request, struct source **source);
};

/* By name; "auto" is the best that there is. */
struct error *backend_choose(const char *name, const struct backend **backend);
