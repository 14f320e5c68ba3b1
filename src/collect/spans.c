#include "collect/spans.h"

#include "base/clock.h"

uint32_t spans_context(struct collector *collector, struct task_id id, uint32_t cpu)
{
	struct thread *thread = tasks_thread(&collector->tasks, id.pid, id.tid);

	if (thread->ended != TIME_NEVER)
		return NO_ID;
	return tasks_context(&collector->tasks, thread, (struct context_record){ .cpu = cpu });
}

struct stack_label spans_stack(struct collector *collector, const struct event *sample)
{
	struct process *process =
		tasks_thread(&collector->tasks, sample->pid, sample->tid)->process;
	uint32_t id = recorder_stack_of(
		&collector->recorder, stacks_frames(&collector->stacks, process, &sample->sample));

	return (struct stack_label){ id, sample->sample.user != USER_NONE &&
						 collector->stacks.unwound.complete };
}

void spans_record(struct collector *collector, const struct span_reading *span)
{
	struct recorder *recorder = &collector->recorder;
	uint64_t from = collector_time(collector, span->from);
	uint64_t to = collector_time(collector, span->to);
	uint32_t stack = span->stack != NO_ID ?
				 span->stack :
				 recorder_stack(recorder, EMPTY_STACK, TRUNCATED_FRAME);

	if (span->context == NO_ID)
		return;
	if (span->to == TIME_NEVER)
		vector_push(&recorder->batch.openings,
			    (struct opening_record){ from, span->measure, span->context, stack });
	else
		vector_push(&recorder->batch.samples,
			    (struct sample_record){ to, to - from, span->measure, span->context,
						    stack });
}

void spans_lift_stacks(const struct collector *collector, struct carried_stacks *carried)
{
	if (carried->places.count)
		carried->links = tree_index_links(&collector->recorder.stacks);
	carried->first_id = collector->recorder.forgotten_stacks;
}

void spans_put_down_stacks(struct collector *collector, struct carried_stacks *carried)
{
	AUTO_VECTOR id_vector frames = { 0 };

	vector_for_each(place, &carried->places) {
		uint32_t *stack = *place;

		if (*stack == NO_ID || *stack == EMPTY_STACK)
			continue;
		for (uint32_t at = *stack - carried->first_id; at; at = carried->links[at].parent)
			vector_push(&frames, carried->links[at].label);
		for (*stack = EMPTY_STACK; frames.count;)
			*stack = recorder_stack(&collector->recorder, *stack,
						frames.items[--frames.count]);
	}
	vector_free(&carried->places);
	free(carried->links);
}
