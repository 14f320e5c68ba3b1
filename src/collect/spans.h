/* Records the spans that a sampler finds, such as waits, as the operations of its host say. */
#pragma once

#include "collect/collector.h"
#include "sampling/sampler.h"

uint32_t spans_context(struct collector *collector, struct task_id id, uint32_t cpu);
struct stack_label spans_stack(struct collector *collector, const struct event *sample);
void spans_record(struct collector *collector, const struct span_reading *span);

/* Takes the stacks of spans under way across recorder_forget_stacks(). */
struct carried_stacks {
	stack_places places;
	struct tree_link *links; /* of the forgotten index */
	uint32_t first_id;	 /* of its root */
};

/* Call it with `places` filled, before the stacks are forgotten. */
void spans_lift_stacks(const struct collector *collector, struct carried_stacks *carried);

/* Defines them again, once the batch that forgets them has been taken, and frees `carried`. */
void spans_put_down_stacks(struct collector *collector, struct carried_stacks *carried);
