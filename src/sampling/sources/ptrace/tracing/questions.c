#include "base/clock.h"
#include "sampling/sources/ptrace/tracing/calls.h"
#include "sampling/sources/ptrace/tracing/tracing.h"

/* A stopped thread may stand on the instruction that makes the call, instead of after it. */
#define LONGEST_CALL_INSTRUCTION 4

static void answer_by_look(struct tracing *tracing, const struct order *order)
{
	struct event answer;

	capture_look(&tracing->capture, order, &answer);
	channel_put(&tracing->link->answers, answer);
}

/* Returns whether the answer will come at a stop. `tracee` is NULL if it is not traced. */
static bool ask_by_stop(struct tracing *tracing, struct tracee *tracee, const struct order *order)
{
	const struct blocked_question *question = &order->question;
	struct blocked_place place;
	struct run_counts counts;
	struct proc_stat stat;

	if (tracee && (tracee->interrupted || tracee->mending.phase == MENDING_REWOUND))
		return false;
	if (!capture_counts(question->thread, -1, &counts) ||
	    !proc_read_stat("", question->thread, &stat) || stat.state != 'S' ||
	    capture_place(question->thread, &place))
		return false;
	/* The asker may mean an earlier wait, and a timeout must never end too soon. */
	bool seen_before = tracee && tracee->asleep_since && counts.arrivals &&
			   tracee->asleep_counts.arrivals == counts.arrivals;
	uint64_t since = seen_before ? tracee->asleep_since : clock_now();
	uint64_t doubt = question->since ? since - MIN(question->since, since) : TIME_NEVER;

	if (!call_survives_stop(question->thread, &place.call, doubt))
		return false;
	tracee = tracee ?: tracees_visit(tracing, question->thread);
	if (!tracee)
		return false;
	tracee->cpu = stat.cpu;
	tracee->asleep_since = since;
	tracee->asleep_counts = counts;
	tracee->questioned = true;
	tracee->question = *order;
	tracee->questioned_at = place;
	tracee_interrupt(tracee);
	return true;
}

void questions_ask(struct tracing *tracing, const struct order *order)
{
	struct tracee *tracee = tracees_find(tracing, order->question.thread.tid);
	struct proc_stat stat;

	if (tracee && tracee->process && tracee_read_stat(tracing, tracee, &stat))
		mappings_refresh(tracing, tracee);
	if (!order->question.may_stop || !ask_by_stop(tracing, tracee, order))
		answer_by_look(tracing, order);
}

void questions_answer(struct tracing *tracing, struct tracee *tracee, const struct stop *stop)
{
	const struct order *order = &tracee->question;
	struct event answer = capture_empty_answer(&order->content, &order->question);

	tracee->questioned = false;
	answer.sample.cpu = tracee->cpu;
	if (stop && processor_sp(&stop->state) == tracee->questioned_at.sp &&
	    tracee->questioned_at.pc - processor_pc(&stop->state) <= LONGEST_CALL_INSTRUCTION)
		stops_capture(tracing, stop, &order->content, &order->plan, &answer.sample);
	channel_put(&tracing->link->answers, answer);
}
