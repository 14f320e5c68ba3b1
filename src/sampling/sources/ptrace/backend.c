#include "sampling/sources/ptrace/backend.h"

#include <errno.h>

#include "base/clock.h"
#include "base/file.h"
#include "capture/plans.h"
#include "sampling/sources/ptrace/tracer.h"

/* The source of one of the tracer's channels. */
struct traced_source {
	struct source source;
	struct tracer *tracer;
	struct channel *channel;
	uint32_t measure; /* NO_ID for the tasks */
	uint64_t opened;  /* older samples were for an earlier source */
	uint64_t lost;	  /* and not reported yet */
	bool has_news;	  /* a loss, or the tracer's end, is to be reported */
	bool tracer_gone;
	struct order visit; /* of a source that visits threads, and has a tracer of its own */
	struct capture_plans *plans;
	struct plan_watcher watcher;
};

static struct traced_source *traced_of(struct source *source)
{
	return container_of(source, struct traced_source, source);
}

struct error *ptrace_attach(struct target *target)
{
	if (target->kind == TARGET_SYSTEM) {
		struct error *error = error_new(
			"the ptrace back end cannot watch the whole system\n"
			"It can profile a command or a process: pitop -- COMMAND, pitop -p PID");

		error->system_code = EACCES;
		return error;
	}
	TRY(tracer_new(&target->tracer));
	struct error *error = tracer_start(target->tracer, target);

	if (error)
		ptrace_detach(target);
	return error;
}

void ptrace_detach(struct target *target)
{
	tracer_free(target->tracer);
	target->tracer = NULL;
}

/* A loss, or the tracer's end, is reported right after the events that are already waiting. */
static uint64_t next_time(const struct traced_source *self)
{
	uint64_t oldest = channel_oldest(self->channel);

	return oldest == TIME_NEVER && self->has_news ? 0 : oldest;
}

static uint64_t refresh(struct source *source)
{
	struct traced_source *self = traced_of(source);

	wakeup_clear(self->channel->wakeup);
	self->lost += channel_take_lost(self->channel);
	self->has_news |= self->lost > 0;
	if ((self->measure == NO_ID || self->visit.period) && !self->tracer_gone &&
	    tracer_is_gone(self->tracer))
		self->tracer_gone = self->has_news = true;
	return next_time(self);
}

/* perf's samples count again for every thread. */
static void settle(struct source *source, struct event_sink *sink)
{
	if (traced_of(source)->visit.period)
		sink->accept(sink, &(struct event){ EVENT_HANDOVER, .time = clock_now() });
}

static void tell_news(struct traced_source *self, struct event_sink *sink)
{
	struct event loss = { self->measure == NO_ID ? EVENT_TASKS_LOST : EVENT_LOSS,
			      .time = clock_now(), .loss = { self->measure, self->lost } };

	sink->accept(sink, &loss);
	if (self->tracer_gone && self->visit.period)
		settle(&self->source, sink);
	else if (self->tracer_gone)
		sink->accept(sink, &(struct event){ EVENT_NOTICE, .time = loss.time,
						    .name = "the tracing process was ended from "
							    "outside, so there are no samples "
							    "after that" });
	self->lost = 0;
	self->has_news = false;
}

static uint64_t take(struct source *source, struct event_sink *sink)
{
	struct traced_source *self = traced_of(source);
	uint64_t oldest = channel_oldest(self->channel);

	if (oldest == TIME_NEVER)
		tell_news(self, sink);
	else
		channel_take(self->channel, oldest < self->opened ? NULL : sink);
	return next_time(self);
}

static void disable(struct source *source)
{
	struct traced_source *self = traced_of(source);

	if (self->measure == NO_ID || !self->tracer->sampling)
		return;
	error_free(tracer_order(self->tracer, &(struct order){ ORDER_SAMPLE }));
	self->tracer->sampling = false;
}

static void close_source(struct source *source)
{
	disable(source);
	capture_plans_unwatch(traced_of(source)->plans, &traced_of(source)->watcher);
	if (traced_of(source)->visit.period)
		tracer_free(traced_of(source)->tracer);
	vector_free(&source->fds);
	free(traced_of(source));
}

static const struct source_operations operations = { refresh, take, disable, settle, close_source };

static struct source *open_source(struct tracer *tracer, struct channel *channel, uint32_t measure,
				  uint64_t opened)
{
	struct traced_source *self = memory_new(struct traced_source);

	*self = (struct traced_source){ { &operations }, tracer, channel, measure, opened };
	vector_push(&self->source.fds, channel->wakeup);
	return &self->source;
}

static void pass_on_plan(struct plan_watcher *watcher, uint32_t pid,
			 const struct capture_plan *plan)
{
	tracer_order_plan(container_of(watcher, struct traced_source, watcher)->tracer, pid, plan);
}

static void watch_plans(struct source *source, const struct target *target)
{
	struct traced_source *self = traced_of(source);

	self->plans = target->plans;
	self->watcher.changed = pass_on_plan;
	capture_plans_watch(self->plans, &self->watcher);
}

static struct error *check_attached(const struct target *target)
{
	return target->tracer ? NULL : error_new("ptrace has not attached to the target");
}

struct error *ptrace_tasks_open(const struct target *target, struct source **source)
{
	TRY(check_attached(target));
	*source = open_source(target->tracer, &target->tracer->link.tasks, NO_ID, 0);
	watch_plans(*source, target);
	return NULL;
}

static struct order order_of(enum order_kind kind, const struct sample_request *request)
{
	return (struct order){ kind,
			       { request->measure, request->stack_bytes, request->stack_may_grow,
				 request->task_address },
			       MAX(request->trigger.sample_period,
				   PTRACE_SHORTEST_PERIOD_MS * NS_PER_MS) };
}

struct error *ptrace_samples_open(const struct target *target, const struct sample_request *request,
				  struct source **source)
{
	const struct perf_event_attr *trigger = &request->trigger;
	struct tracer *tracer = target->tracer;
	struct order order = order_of(ORDER_SAMPLE, request);
	uint64_t now = clock_now();

	TRY(check_attached(target));
	if (trigger->type != PERF_TYPE_SOFTWARE || trigger->config != PERF_COUNT_SW_CPU_CLOCK ||
	    trigger->exclude_kernel || trigger->exclude_user || tracer->sampling)
		return error_new("the ptrace back end samples on CPU time only; events need the "
				 "perf back end");
	channel_take_lost(&tracer->link.samples);
	TRY(tracer_order(tracer, &order));
	tracer->sampling = true;
	*source = open_source(tracer, &tracer->link.samples, request->measure, now);
	return NULL;
}

struct error *ptrace_visits_open(const struct target *target, const struct sample_request *request,
				 struct source **source)
{
	struct tracer *tracer;

	TRY(tracer_new(&tracer));
	struct error *error = tracer_start(tracer, NULL);

	if (error) {
		tracer_free(tracer);
		return error;
	}
	tracer->sampling = true;
	*source = open_source(tracer, &tracer->link.samples, request->measure, 0);
	traced_of(*source)->visit = order_of(ORDER_VISIT, request);
	watch_plans(*source, target);
	return NULL;
}

bool ptrace_visits_order(struct source *source, struct task_id thread, bool wanted)
{
	struct order order = traced_of(source)->visit;
	const struct capture_plan *plan = capture_plans_find(traced_of(source)->plans, thread.pid);

	if (plan)
		order.plan = *plan;
	order.kind = wanted ? ORDER_VISIT : ORDER_END_VISITS;
	order.question.thread = thread;
	AUTO_ERROR struct error *error = tracer_order(traced_of(source)->tracer, &order);

	return !error;
}
