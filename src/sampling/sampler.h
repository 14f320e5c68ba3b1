/*
 * A sampler: one file, one descriptor, one row in samplers/samplers.c. It reads something of the
 * system and hands the readings to its host, as points on tracks or as a source of samples.
 * Every operation runs on the collecting thread. A change to any of a sampler's settings stops it
 * and starts it again.
 */
#pragma once

#include "base/series.h"
#include "config/settings.h"
#include "sampling/backend.h"

struct sampler;
struct sampler_host;

/* What the weights of a sampler's samples mean. Equal descriptions are the same measure. */
struct measure_description {
	const char *name;  /* for --measure: "counter1" */
	const char *event; /* what is counted: "page-faults" */
	const char *note;  /* a caveat to show beside its tables, or NULL */
	bool is_time;	   /* weights are nanoseconds */
	bool is_span;	   /* its samples go to the sampler's follow(), which makes spans of them */
	uint64_t cpu_period;	 /* if its samples are to add up to the target's CPU time; else 0 */
	uint64_t look_period_ms; /* of spans that are found by looking; 0 if they are exact */
};

struct stack_label {
	uint32_t id;
	bool complete;
};

/* Where ids of stacks are kept. One may hold NO_ID. */
typedef VECTOR(uint32_t *) stack_places;

/* A stretch of one thread's time. One that has not ended is handed over again when it does. */
struct span_reading {
	uint32_t measure, context;
	uint32_t stack;	   /* a label's id, or NO_ID if it is not known */
	uint64_t from, to; /* the end may be TIME_NEVER */
};

/* Times are on CLOCK_MONOTONIC. Texts are copied, and need not be safe to show. */
struct sampler_host_operations {
	uint32_t (*series)(struct sampler_host *host, const struct series_description *description);
	/* `span` is 0, but for an amount: how long before `time` the value covers. */
	void (*point)(struct sampler_host *host, uint32_t series, uint64_t time, uint64_t span,
		      int64_t value);
	uint32_t (*measure)(struct sampler_host *host, const struct measure_description *measure);
	/*
	 * The host drains the source until the sampler stops, and then closes it. `measure` is that
	 * of its samples, or NO_ID for a source that keeps its records to itself.
	 */
	void (*add_source)(struct sampler_host *host, struct source *source, uint32_t measure);
	/* Opens samples through the back end, and adds that source. It lets their stack copy grow.
	 */
	struct error *(*sample)(struct sampler_host *host, const struct sample_request *request);
	/* Says what the sampler reads on this machine, and what it cannot. */
	void (*describe)(struct sampler_host *host, const char *detail);

	/* For spans: the id of a thread on a CPU, or NO_ID if it has exited; and a sample's stack.
	 */
	uint32_t (*context)(struct sampler_host *host, struct task_id thread, uint32_t cpu);
	struct stack_label (*stack)(struct sampler_host *host, const struct event *sample);
	void (*span)(struct sampler_host *host, const struct span_reading *span);
};

struct sampler_host {
	const struct sampler_host_operations *operations;
	const struct settings *settings;
	const struct target *target;
	const struct backend *backend;
	const char *root; /* stands before /proc, /sys and /dev: "" but for tests */
};

/* The start of each sampler's own state. */
struct sampler {
	struct sampler_host *host;
	/*
	 * When poll() is due. The first call comes as soon as the target runs. Before each call the
	 * host sets this one period ahead, and the sampler may move it.
	 */
	uint64_t next_poll;
};

/* Each operation may be NULL. */
struct sampler_type {
	const char *name;
	/* For Sampler info, in whole sentences. */
	const char *measures, *source, *cost, *needs;
	bool takes_stacks; /* it is restarted when a setting changes what its samples bring */
	bool keeps_ids; /* of series or stacks between calls: it is restarted when a file rotates */
	size_t size;	/* of its state, which the host allocates zeroed; 0 if it has none */

	/*
	 * An error, here or from poll(), is why the sampler is unavailable, in one line; a second
	 * line may give the command that fixes it.
	 */
	struct error *(*start)(struct sampler *self);
	/* The last call comes after the sampler's sources were disabled and drained. */
	struct error *(*poll)(struct sampler *self, bool last);
	/* A fork, exec, rename or exit in the target, a few milliseconds after it happened. */
	void (*notice)(struct sampler *self, const struct event *event);
	/* A sample of the CPU load sampler, as late as that. */
	void (*observe)(struct sampler *self, const struct sample_event *sample);
	/* A switch, or a sample of a measure of spans, as late as that. */
	void (*follow)(struct sampler *self, const struct event *event);
	/* A file has rotated, and the sampler was not restarted: it has no series any more. */
	void (*begin_file)(struct sampler *self);
	/* Adds the ids of stacks that it keeps, which the host then changes to new ones. */
	void (*list_stacks)(struct sampler *self, stack_places *places);
	/* Frees what start() took, even if that failed half-way. Its sources are closed by then. */
	void (*stop)(struct sampler *self);
};

const struct sampler_type *sampler_type_of(enum sampler_id id);

static inline uint32_t sampler_series(struct sampler *self,
				      const struct series_description *description)
{
	return self->host->operations->series(self->host, description);
}

static inline void sampler_point(struct sampler *self, uint32_t series, uint64_t time,
				 uint64_t span, int64_t value)
{
	self->host->operations->point(self->host, series, time, span, value);
}

void sampler_describe(struct sampler *self, const char *format, ...) PRINTF_LIKE(2);

/*
 * Says that the readings of the `span` before `time` are not what a user would take them for. The
 * sampler's view shows the text whenever its interval touches that span.
 */
void sampler_caveat(struct sampler *self, uint64_t time, uint64_t span, const char *text);

/* How much of the stack the settings let a sample bring, if it copies only the part in use. */
uint32_t sampler_stack_bytes(const struct sampler *self);

/*
 * Samples the target through the back end. Fills in the request's measure, and the stacks and the
 * task id that the settings ask for.
 */
struct error *sampler_sample(struct sampler *self, const struct measure_description *measure,
			     struct sample_request request);
