/* Records the spans that a sampler finds, such as waits, as the operations of its host say. */
#pragma once

#include "sampling/sampler.h"
#include "session/collect/collector.h"

uint32_t spans_context(struct collector *collector, struct task_id id, uint32_t cpu);
struct stack_label spans_stack(struct collector *collector, const struct event *sample);
void spans_record(struct collector *collector, const struct span_reading *span);
