#include "sampling/sources/ptrace/blocked.h"

#include "base/clock.h"
#include "base/file.h"
#include "capture/plans.h"
#include "sampling/source.h"
#include "sampling/sources/ptrace/capture.h"
#include "sampling/sources/ptrace/refusal.h"
#include "sampling/sources/ptrace/tracer.h"

#define LOOKS_BUFFER (8 * MOST_STACK_BYTES)

struct blocked_stacks {
	struct source source;
	struct sample_content content;
	const struct capture_plans *plans;
	/* The target's own, or one that is started for the first stop and follows nothing. */
	struct tracer *tracer;
	bool owns_tracer;
	/* Yama lets pitop look at all its descendants, which a process beside them may not. */
	struct channel looks;
	struct capture capture;
};

static struct blocked_stacks *stacks_of(struct source *source)
{
	return container_of(source, struct blocked_stacks, source);
}

static struct channel *older_channel(struct blocked_stacks *self)
{
	struct channel *answers = &self->tracer->link.answers;

	return channel_oldest(answers) < channel_oldest(&self->looks) ? answers : &self->looks;
}

static uint64_t refresh(struct source *source)
{
	vector_for_each(fd, &source->fds)
		wakeup_clear(*fd);
	return channel_oldest(older_channel(stacks_of(source)));
}

static void settle(struct source *source, struct event_sink *sink)
{
	struct blocked_stacks *self = stacks_of(source);
	uint64_t lost =
		channel_take_lost(&self->looks) + channel_take_lost(&self->tracer->link.answers);

	if (lost)
		sink->accept(sink, &(struct event){ EVENT_LOSS, .time = clock_now(),
						    .loss = { self->content.measure, lost } });
}

static uint64_t take(struct source *source, struct event_sink *sink)
{
	channel_take(older_channel(stacks_of(source)), sink);
	settle(source, sink);
	return channel_oldest(older_channel(stacks_of(source)));
}

static void disable(UNUSED struct source *source)
{
}

static void close_source(struct source *source)
{
	struct blocked_stacks *self = stacks_of(source);

	if (self->owns_tracer)
		tracer_free(self->tracer);
	channel_close(&self->looks);
	capture_free(&self->capture);
	vector_free(&source->fds);
	free(self);
}

static const struct source_operations operations = { refresh, take, disable, settle, close_source };

struct error *blocked_stacks_open(const struct target *target, uint32_t measure,
				  uint32_t stack_bytes, struct blocked_stacks **opened)
{
	struct blocked_stacks *self = memory_new(struct blocked_stacks);

	self->source.operations = &operations;
	self->content = (struct sample_content){ measure, stack_bytes,
						 stack_bytes == LARGEST_STACK_COPY_KB * 1024 };
	self->plans = target->plans;
	self->tracer = target->tracer;
	self->owns_tracer = !target->tracer;
	struct error *error = channel_open(&self->looks, LOOKS_BUFFER);

	if (!error && self->owns_tracer)
		error = tracer_new(&self->tracer);
	if (error) {
		close_source(&self->source);
		return error;
	}
	/* Drops the answers to an earlier source's questions. */
	while (channel_oldest(&self->tracer->link.answers) != TIME_NEVER)
		channel_take(&self->tracer->link.answers, NULL);
	vector_push(&self->source.fds, self->looks.wakeup);
	vector_push(&self->source.fds, self->tracer->link.answers.wakeup);
	*opened = self;
	return NULL;
}

struct source *blocked_stacks_source(struct blocked_stacks *stacks)
{
	return &stacks->source;
}

struct error *blocked_stacks_ask(struct blocked_stacks *stacks, struct blocked_question question)
{
	struct order order = { ORDER_ANSWER, stacks->content, .question = question };
	const struct capture_plan *plan = capture_plans_find(stacks->plans, question.thread.pid);

	if (plan)
		order.plan = *plan;
	if (stacks->owns_tracer && !question.may_stop) {
		struct event answer;
		int code = capture_look(&stacks->capture, &order, &answer);

		if (code)
			return refusal_explain(code, question.thread.pid);
		channel_put(&stacks->looks, answer);
		return NULL;
	}
	if (!stacks->tracer->pid)
		TRY(tracer_start(stacks->tracer, NULL));
	return tracer_order(stacks->tracer, &order);
}
