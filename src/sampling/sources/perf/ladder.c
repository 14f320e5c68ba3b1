#include "sampling/sources/perf/ladder.h"

#include "base/clock.h"
#include "sampling/period.h"
#include "sampling/sources/perf/counter.h"

#define TOP (LADDER_RUNGS - 1)

/* What a rung may take: a few percent of one core in the long run, and more for a moment. */
#define SAMPLES_PER_SECOND 10000.0
#define SAMPLES_IN_A_BURST 5000.0

/* How long the event's rate is watched before a step down, and how full it may fill the rung. */
#define CALM_TIME (200 * NS_PER_MS)
#define HEADROOM 0.85

/* How often the weights are checked, and the share of the count that they may be short of. */
#define AUDIT_PERIOD NS_PER_SECOND
#define TOLERANCE 0.02

struct audit {
	bool needed; /* not for the whole system, whose periods run on from thread to thread */
	uint64_t due;
	uint64_t counted;	/* by the kernel, when it was last asked */
	uint64_t accounted;	/* for by samples and by losses, or from before the start */
	struct counter counter; /* open only for a tracepoint; otherwise the top rung counts */
	uint64_t counter_total;
};

struct rung {
	struct record_source *records;
	uint64_t period;
	uint64_t next_time;
	double allowance; /* of samples */
};

struct ladder {
	struct source source;
	struct rung rungs[LADDER_RUNGS];
	size_t active;
	uint64_t active_since; /* what came before this is taken from the rung above */
	bool stepping_down;    /* the rung below has been switched on, and is not in use yet */
	bool disabled;
	uint64_t refilled;
	uint64_t watched_since, watched_events;
	struct audit audit;

	/* A rung's events go through the filter to the drain's sink. */
	struct event_sink filter, *sink;
	size_t taking;
};

static struct ladder *ladder_of(struct source *source)
{
	return container_of(source, struct ladder, source);
}

static struct source *source_of(const struct rung *rung)
{
	return &rung->records->source;
}

static void switch_rung(struct rung *rung, bool on)
{
	perf_event_set_control(&rung->records->set,
			       on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE);
}

static void watch_anew(struct ladder *self, uint64_t now)
{
	self->watched_since = now;
	self->watched_events = 0;
}

static void refill(struct ladder *self, uint64_t now)
{
	double earned = clock_seconds(now - self->refilled) * SAMPLES_PER_SECOND;

	array_for_each(rung, self->rungs)
		rung->allowance = MIN(rung->allowance + earned, SAMPLES_IN_A_BURST);
	self->refilled = now;
}

/* No sample since the last round has been passed on, so the higher rung takes over from then. */
static void step_up_if_overrun(struct ladder *self, uint64_t now)
{
	for (; self->active < TOP; self->active++) {
		struct rung *rung = &self->rungs[self->active];

		if (!rung->records->was_full && rung->allowance > 0)
			return;
		switch_rung(rung, false);
		if (self->stepping_down)
			switch_rung(rung - 1, false);
		self->stepping_down = false;
		self->active_since = 0;
		watch_anew(self, now);
	}
}

static void step_down_if_calm(struct ladder *self, uint64_t now)
{
	if (!self->active || self->disabled)
		return;
	struct rung *below = &self->rungs[self->active - 1];

	if (self->stepping_down) {
		/* Repeated, since the first request misses a thread that was just being created. */
		switch_rung(below, true);
		self->stepping_down = false;
		self->active--;
		self->active_since = clock_now();
		watch_anew(self, now);
	} else if (now - self->watched_since >= CALM_TIME) {
		double rate =
			(double)self->watched_events / clock_seconds(now - self->watched_since);

		watch_anew(self, now);
		if (rate / (double)below->period > SAMPLES_PER_SECOND * HEADROOM)
			return;
		below->records->was_full = false;
		switch_rung(below, true);
		self->stepping_down = true;
	}
}

static uint64_t kernel_count(struct ladder *self)
{
	struct counter_step step;

	if (self->audit.counter.groups.count) {
		if (counter_advance(&self->audit.counter, &step))
			self->audit.counter_total += step.count;
		return self->audit.counter_total;
	}
	const struct record_source *top = self->rungs[TOP].records;
	uint64_t count = perf_event_set_count(&top->set, top->set.fds.count);

	return count - MIN(count, top->repeated_weight);
}

static void report_shortfall(struct ladder *self, uint64_t time, struct event_sink *sink)
{
	struct audit *audit = &self->audit;
	uint64_t shortfall = audit->counted - MIN(audit->counted, audit->accounted);

	if ((double)shortfall <= (double)audit->counted * TOLERANCE)
		return;
	audit->accounted += shortfall;
	sink->accept(sink,
		     &(struct event){ EVENT_LOSS, .time = time,
				      .loss = { self->rungs[TOP].records->measure, shortfall } });
}

/* Compares the weights with the kernel's previous count, all of whose samples are in by now. */
static void audit_if_due(struct ladder *self, uint64_t time, struct event_sink *sink)
{
	if (!self->audit.needed || time < self->audit.due)
		return;
	report_shortfall(self, time, sink);
	self->audit.counted = kernel_count(self);
	self->audit.due = clock_now() + AUDIT_PERIOD;
}

static uint64_t choose_oldest(struct ladder *self)
{
	self->taking = 0;
	for (size_t i = 1; i < LADDER_RUNGS; i++)
		if (self->rungs[i].next_time < self->rungs[self->taking].next_time)
			self->taking = i;
	return self->rungs[self->taking].next_time;
}

static uint64_t refresh(struct source *source)
{
	struct ladder *self = ladder_of(source);
	uint64_t now = clock_now();

	array_for_each(rung, self->rungs)
		rung->next_time = source_of(rung)->operations->refresh(source_of(rung));
	refill(self, now);
	step_up_if_overrun(self, now);
	/* A rung that overflowed while another was in use lost nothing that matters. */
	for (size_t i = self->active + 1; i < LADDER_RUNGS; i++)
		self->rungs[i].records->was_full = false;
	step_down_if_calm(self, now);
	return choose_oldest(self);
}

static void filter_event(struct event_sink *filter, const struct event *event)
{
	struct ladder *self = container_of(filter, struct ladder, filter);

	if (self->taking != self->active + (event->time < self->active_since))
		return;
	if (event->kind == EVENT_SAMPLE) {
		self->rungs[self->taking].allowance--;
		self->watched_events += event->sample.weight;
		self->audit.accounted += event->sample.weight;
	} else if (event->loss.lost && (self->taking != TOP || self->audit.needed)) {
		return; /* the rung above stood in for these, or the audit will tell of them */
	}
	self->sink->accept(self->sink, event);
}

static uint64_t take(struct source *source, struct event_sink *sink)
{
	struct ladder *self = ladder_of(source);
	struct rung *rung = &self->rungs[self->taking];

	self->sink = sink;
	audit_if_due(self, rung->next_time, sink);
	rung->next_time = source_of(rung)->operations->take(source_of(rung), &self->filter);
	return choose_oldest(self);
}

static void disable(struct source *source)
{
	struct ladder *self = ladder_of(source);

	self->disabled = true;
	array_for_each(rung, self->rungs)
		switch_rung(rung, false);
}

static void settle(struct source *source, struct event_sink *sink)
{
	struct ladder *self = ladder_of(source);
	struct source *top = source_of(&self->rungs[TOP]);

	source->unwatched = top->unwatched;
	if (!self->audit.needed) {
		top->operations->settle(top, sink);
		return;
	}
	self->audit.counted = kernel_count(self);
	report_shortfall(self, clock_now(), sink);
}

static void close_ladder(struct source *source)
{
	struct ladder *self = ladder_of(source);

	array_for_each(rung, self->rungs)
		if (rung->records)
			source_of(rung)->operations->close(source_of(rung));
	counter_close(&self->audit.counter);
	vector_free(&source->fds);
	free(self);
}

static const struct source_operations operations = { refresh, take, disable, settle, close_ladder };

/*
 * The scheduler's tracepoints also add to the events of the thread that they are about, such as the
 * one being woken, if those are bound to a CPU as a rung's are. So a rung's own count can be many
 * times what the target did. A counter that follows its thread to any CPU hears only that thread.
 */
static struct error *start_audit(struct ladder *self, const struct target *target,
				 const struct perf_event_attr *trigger)
{
	struct trace_point_encoding encoding = { trigger->type, trigger->config };
	struct trace_point point = { .encodings = { &encoding, 1 },
				     .exclude_user = trigger->exclude_user,
				     .exclude_kernel = trigger->exclude_kernel };

	self->audit.needed = target->kind != TARGET_SYSTEM;
	if (self->audit.needed && trigger->type == PERF_TYPE_TRACEPOINT)
		TRY(perf_counter_open(&self->audit.counter, &point, target));
	self->audit.accounted = kernel_count(self);
	return NULL;
}

struct error *ladder_open(const struct target *target, const struct sample_request *request,
			  const struct rung_plan plans[LADDER_RUNGS], struct source **source)
{
	struct ladder *self = memory_new(struct ladder);
	struct sample_request at_period = *request;

	/* From the top, so that a rung never runs without one that can stand in for it. */
	for (size_t i = LADDER_RUNGS; i--;) {
		struct rung *rung = &self->rungs[i];

		*rung = (struct rung){ .period = period_draw_count(plans[i].period, 0),
				       .allowance = SAMPLES_IN_A_BURST };
		at_period.trigger.sample_period = rung->period;
		struct error *error =
			record_source_open(target, &at_period, plans[i].rings, &rung->records);

		if (error) {
			close_ladder(&self->source);
			return error;
		}
		vector_append(&self->source.fds, source_of(rung)->fds.items,
			      source_of(rung)->fds.count);
	}
	self->source.operations = &operations;
	self->filter.accept = filter_event;
	self->refilled = self->watched_since = clock_now();
	struct error *error = start_audit(self, target, &request->trigger);

	if (error) {
		close_ladder(&self->source);
		return error;
	}
	*source = &self->source;
	return NULL;
}
