/*
 * Samples single threads in perf's place. Such a thread is attached only for each of its stops, so
 * its children are never traced, and a debugger can attach between two samples.
 */
#include "base/clock.h"
#include "sampling/sources/ptrace/tracing/tracing.h"

/* In a row. A single refusal may only mean that another tracer was there for a moment. */
#define MOST_REFUSALS 8

void visits_obey(struct tracing *tracing, const struct order *order)
{
	struct task_id id = order->question.thread;
	struct tracee *tracee = tracees_find(tracing, id.tid);

	tracing->only_visits = true;
	if (tracee)
		tracee->visits.are_over = order->kind == ORDER_END_VISITS;
	if (tracee || order->kind == ORDER_END_VISITS)
		return;
	tracee = tracees_add(tracing, id, tracees_new_process(id.pid));
	tracee->is_detached = true;
	tracee->process->plan = order->plan;
	tracee_read_stat(tracing, tracee, &(struct proc_stat){ 0 });
	if (tracing->tracees.count == 1)
		ticks_set_period(tracing, order);
}

/* At a stop the thread's CPU time is exact, so no time is counted by both perf and the stops. */
void visits_begin(struct tracing *tracing, struct tracee *tracee)
{
	tracee->charged = tracee->counts;
	tracee->drawn_until = tracee->counts.cpu_time;
	tracee->visits.have_begun = channel_put(
		&tracing->link->samples,
		(struct event){ EVENT_HANDOVER, tracee->id.pid, tracee->id.tid, .to_stops = true });
}

void visits_end_at_exec(struct tracing *tracing, uint32_t former_tid, uint32_t pid)
{
	struct tracee *tracee = tracees_find(tracing, former_tid);

	tracees_tell_of_privilege(tracing, &tracing->link->samples, pid);
	if (!tracee)
		return;
	tracee->visits.are_over = tracee->is_detached = true;
	tracee->interrupted = false;
	tracee->mending = (struct mending){ 0 };
}

void visits_sweep(struct tracing *tracing)
{
	for (size_t i = tracing->tracees.count; i--;) {
		struct tracee *tracee = tracing->tracees.items[i];
		const struct visits *visits = &tracee->visits;
		struct event end = { visits->are_over ? EVENT_HANDOVER : EVENT_STOPS_REFUSED,
				     tracee->id.pid, tracee->id.tid };

		if (tracee->is_detached &&
		    (visits->are_over || visits->refusals >= MOST_REFUSALS) &&
		    channel_put(&tracing->link->samples, end))
			tracees_remove(tracing, tracee);
	}
	if (!tracing->tracees.count)
		tracing->next_tick = TIME_NEVER;
}
