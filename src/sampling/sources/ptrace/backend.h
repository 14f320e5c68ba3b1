/* The operations of the ptrace back end, as sampling/backend.h describes them. */
#pragma once

#include "sampling/source.h"

/* Each sample stops a thread for some tens of microseconds, which this keeps to 2 % or less. */
#define PTRACE_SHORTEST_PERIOD_MS 4

struct error *ptrace_attach(struct target *target);
void ptrace_detach(struct target *target);

struct error *ptrace_tasks_open(const struct target *target, struct source **source);
struct error *ptrace_samples_open(const struct target *target, const struct sample_request *request,
				  struct source **source);

/*
 * A source that samples single threads beside another back end, which tells of their mappings. An
 * EVENT_HANDOVER comes before a thread's first sample and when its visits end. They end with an
 * EVENT_STOPS_REFUSED instead if it may not be traced.
 */
struct error *ptrace_visits_open(const struct target *target, const struct sample_request *request,
				 struct source **source);
/* Returns false if the tracer is too far behind, or has ended. */
bool ptrace_visits_order(struct source *source, struct task_id thread, bool wanted);
