#include "collect/spans.h"

#include "base/clock.h"
#include "collect/collector_state.h"

uint32_t spans_context(struct collector *collector, struct task_id id, uint32_t cpu)
{
	struct thread *thread = tasks_thread(&collector->tasks, id.pid, id.tid);

	if (thread->ended != TIME_NEVER)
		return NO_ID;
	return tasks_context(&collector->tasks, thread, (struct context_record){ .cpu = cpu });
}

bool spans_unwind(struct collector *collector, const struct event *sample, id_vector *stack)
{
	struct process *process =
		tasks_thread(&collector->tasks, sample->pid, sample->tid)->process;
	const id_vector *frames =
		stacks_frames(&collector->stacks, process, sample, &sample->sample);

	stack->count = 0;
	vector_append(stack, frames->items, frames->count);
	return sample->sample.user != USER_NONE && collector->stacks.unwound.complete;
}

void spans_record(struct collector *collector, const struct span_reading *span)
{
	struct recorder *recorder = &collector->recorder;
	uint64_t from = collector_time(collector, span->from);
	uint64_t to = collector_time(collector, span->to);
	uint32_t truncated = TRUNCATED_FRAME;
	id_vector frames =
		span->stack.count ? span->stack : (id_vector){ .items = &truncated, .count = 1 };

	if (span->context == NO_ID)
		return;
	if (span->to != TIME_NEVER) {
		recorder_sample(
			recorder,
			(struct sample_record){ to, to - from, span->measure, span->context },
			&frames);
		return;
	}
	struct opening_record opening = { from, span->measure, span->context,
					  recorder_stack_of(recorder, &frames) };

	vector_push(&recorder->batch.openings, opening);
}
