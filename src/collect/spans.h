/* Records the spans that a sampler finds, such as waits, as the operations of its host say. */
#pragma once

#include "collect/collector.h"
#include "sampling/sampler.h"

uint32_t spans_context(struct collector *collector, struct task_id id, uint32_t cpu);
bool spans_unwind(struct collector *collector, const struct event *sample, id_vector *stack);
void spans_record(struct collector *collector, const struct span_reading *span);
