#include "sampling/samplers/wait/ledger.h"

#include <errno.h>

#include "base/clock.h"
#include "base/file.h"
#include "capture/plans.h"
#include "os/proc.h"

/* An answer's weight is its tag. The sample of a switch weighs 1. */
#define FIRST_TAG 2
/* An answer is lost only where the queue overflows. */
#define LONGEST_ANSWER (2 * NS_PER_SECOND)
#define REST_AFTER_STOP (300 * NS_PER_MS)
#define RESTORING_BUDGET (20 * NS_PER_MS) /* of CPU time */

void stack_assign(id_vector *to, const id_vector *from)
{
	to->count = 0;
	if (from->count)
		vector_append(to, from->items, from->count);
}

bool stack_equals(const id_vector *one, const id_vector *other)
{
	return one->count == other->count &&
	       (!one->count || !memcmp(one->items, other->items, one->count * sizeof(*one->items)));
}

static void free_waiter(struct waiter *waiter)
{
	if (waiter->stop_answer)
		vector_free(&waiter->stop_answer->stack);
	free(waiter->stop_answer);
	vector_free(&waiter->stack);
	vector_free(&waiter->held.stack);
}

struct waiter *ledger_find(const struct wait_ledger *ledger, uint32_t tid)
{
	uint32_t index = map64_get(&ledger->by_tid, tid);

	return index == NO_ID ? NULL : &ledger->threads.items[index];
}

struct waiter *ledger_get(struct wait_ledger *ledger, struct task_id id)
{
	uint32_t index = map64_intern(&ledger->by_tid, id.tid, ledger->threads.count);

	if (index == ledger->threads.count)
		vector_push(&ledger->threads, (struct waiter){ id, .counted_until = INT64_MAX });
	return &ledger->threads.items[index];
}

uint32_t ledger_context(struct wait_ledger *ledger, struct task_id id, uint32_t cpu)
{
	return ledger->sampler->host->operations->context(ledger->sampler->host, id, cpu);
}

static void hand_over(struct wait_ledger *ledger, struct span_reading span)
{
	ledger->sampler->host->operations->span(ledger->sampler->host, &span);
}

static struct span_reading span_of(const struct wait_ledger *ledger, const struct waiter *waiter,
				   uint64_t end)
{
	uint64_t start = MAX(waiter->start, ledger->cut);

	return (struct span_reading){ waiter->state == THREAD_BLOCKED ? ledger->wait_measure :
									ledger->runnable_measure,
				      waiter->context, start, MAX(end, start), waiter->stack };
}

void ledger_enter(struct wait_ledger *ledger, struct waiter *waiter, enum thread_state state,
		  uint64_t time)
{
	struct span_reading span = span_of(ledger, waiter, time);

	if (waiter->tag) {
		span.stack = (id_vector){ 0 };
		stack_assign(&span.stack, &waiter->stack);
		vector_push(&ledger->unanswered, (struct unanswered_span){ waiter->tag, span });
	} else if (waiter->state != THREAD_RUNNING && (span.to > span.from || waiter->announced)) {
		hand_over(ledger, span);
	}
	if (state == THREAD_RUNNING)
		waiter->stack.count = waiter->lacks_capture = false;
	waiter->state = state;
	waiter->start = time;
	waiter->announced = waiter->found_blocked = waiter->stack_is_void = false;
	waiter->asked = QUESTION_NONE;
	waiter->tag = waiter->seen_gone = 0;
}

void ledger_remove(struct wait_ledger *ledger, struct waiter *waiter, uint64_t time)
{
	uint32_t tid = waiter->id.tid;

	ledger_enter(ledger, waiter, THREAD_RUNNING, time);
	free_waiter(waiter);
	*waiter = ledger->threads.items[--ledger->threads.count];
	map64_set(&ledger->by_tid, waiter->id.tid, waiter - ledger->threads.items);
	map64_remove(&ledger->by_tid, tid);
}

void ledger_ask(struct wait_ledger *ledger, struct waiter *waiter, enum question question)
{
	struct blocked_question asked = { waiter->id, waiter->found_blocked ? 0 : waiter->start,
					  FIRST_TAG + ledger->questions++,
					  question == QUESTION_STOP };
	uint64_t now = clock_now();
	AUTO_ERROR struct error *error = blocked_stacks_ask(ledger->stacks, asked);

	waiter->asked = question;
	waiter->stack_is_void = false;
	waiter->tag = error ? 0 : asked.tag;
	if (question == QUESTION_STOP)
		waiter->stop_asked = error ? 0 : now;
	if (error && !ledger->refusal_told && proc_is_alive(waiter->id.pid) &&
	    error->system_code != ESRCH && error->system_code != ENOENT) {
		AUTO_FREE char *why = error_on_one_line(error);

		sampler_describe(ledger->sampler, "some waits have no stack: %s", why);
		ledger->refusal_told = true;
	}
}

bool ledger_lacks_capture(const struct wait_ledger *ledger, const struct event *sample)
{
	return !sample->sample.captured &&
	       capture_plans_find(ledger->sampler->host->target->plans, sample->pid);
}

bool ledger_unwind(struct wait_ledger *ledger, const struct event *sample, id_vector *stack)
{
	const struct captured *captured = sample->sample.captured;

	return ledger->sampler->host->operations->unwind(ledger->sampler->host, sample, stack) &&
	       !(captured && captured->is_cut);
}

/*
 * Unwinds the answer to a look, and returns whether its stack is whole. A thread that is where its
 * last stop found it takes the missing registers from that stop, and needs no other.
 */
static bool unwind_look(struct wait_ledger *ledger, const struct event *event,
			const struct stop_answer *stop, id_vector *stack)
{
	const uint64_t *seen = event->sample.registers.value;

	if (stop && seen[REGISTER_SP] == stop->registers.value[REGISTER_SP] &&
	    seen[REGISTER_PC] == stop->registers.value[REGISTER_PC]) {
		struct event restored = *event;

		restored.sample.registers = stop->registers;
		ledger_unwind(ledger, &restored, stack);
		if (stack_equals(stack, &stop->stack))
			return true;
	}
	return ledger_unwind(ledger, event, stack);
}

static void take_stop(struct wait_ledger *ledger, struct waiter *waiter, const struct event *event)
{
	struct stop_answer *stop = waiter->stop_answer ?: memory_new(struct stop_answer);

	waiter->stop_answer = stop;
	stop->registers = event->sample.registers;
	stop->time = event->time;
	stop->stack.count = 0;
	if (event->sample.user == USER_NONE)
		return;
	ledger_unwind(ledger, event, &stop->stack);
	stack_assign(&waiter->stack, &stop->stack);
}

static void take_look(struct wait_ledger *ledger, struct waiter *waiter, const struct event *event)
{
	if (event->sample.user == USER_NONE)
		return;
	bool is_whole = unwind_look(ledger, event, waiter->stop_answer, &ledger->unwound);

	/* It was asked whether this is still the same wait, and it is not. */
	if (waiter->stack.count && !waiter->lacks_capture &&
	    !stack_equals(&waiter->stack, &ledger->unwound)) {
		ledger_enter(ledger, waiter, THREAD_BLOCKED, event->time);
		waiter->asked = QUESTION_LOOK;
	}
	stack_assign(&waiter->stack, &ledger->unwound);
	waiter->lacks_capture = false;
	if (!is_whole && ledger->may_stop)
		ledger_ask(ledger, waiter, QUESTION_STOP);
}

static void hand_over_late(struct wait_ledger *ledger, struct span_reading *span)
{
	hand_over(ledger, *span);
	vector_free(&span->stack);
}

/* The wait has ended meanwhile. If it did so before the answer was taken, that is of another. */
static void take_late(struct wait_ledger *ledger, struct span_reading *span,
		      const struct event *event)
{
	struct waiter *waiter = ledger_find(ledger, event->tid);

	if (event->time <= span->to && event->sample.user != USER_NONE) {
		bool is_whole = unwind_look(ledger, event, waiter ? waiter->stop_answer : NULL,
					    &span->stack);

		/* Its waits are too short for two questions, so the next gets a stop at once. */
		if (waiter && !is_whole && !waiter->stop_answer)
			waiter->stop_answer = memory_new(struct stop_answer);
	}
	hand_over_late(ledger, span);
}

bool ledger_answer(struct wait_ledger *ledger, const struct event *event)
{
	struct waiter *waiter = ledger_find(ledger, event->tid);
	uint64_t tag = event->sample.weight;

	if (tag < FIRST_TAG)
		return false;
	if (waiter && waiter->tag == tag) {
		waiter->tag = 0;
		waiter->announced = false;
		(waiter->asked == QUESTION_STOP ? take_stop : take_look)(ledger, waiter, event);
		return true;
	}
	for (size_t i = 0; i < ledger->unanswered.count; i++) {
		if (ledger->unanswered.items[i].tag == tag) {
			take_late(ledger, &ledger->unanswered.items[i].span, event);
			vector_remove(&ledger->unanswered, i);
		}
	}
	return true;
}

static void give_up_answers(struct wait_ledger *ledger, uint64_t ended_before)
{
	size_t kept = 0;

	vector_for_each(late, &ledger->unanswered) {
		if (late->span.to < ended_before)
			hand_over_late(ledger, &late->span);
		else
			ledger->unanswered.items[kept++] = *late;
	}
	ledger->unanswered.count = kept;
}

void ledger_announce(struct wait_ledger *ledger)
{
	give_up_answers(ledger, clock_now() - LONGEST_ANSWER);
	vector_for_each(waiter, &ledger->threads) {
		if (waiter->state == THREAD_RUNNING || waiter->announced || waiter->stack_is_void ||
		    (waiter->tag && !waiter->stack.count))
			continue;
		waiter->announced = true;
		hand_over(ledger, span_of(ledger, waiter, TIME_NEVER));
	}
}

void ledger_cut(struct wait_ledger *ledger, uint64_t time)
{
	give_up_answers(ledger, TIME_NEVER);
	vector_for_each(waiter, &ledger->threads) {
		struct span_reading span = span_of(ledger, waiter, time);

		if (waiter->state != THREAD_RUNNING && (span.to > span.from || waiter->announced))
			hand_over(ledger, span);
		waiter->announced = false;
	}
	ledger->cut = time;
}

void ledger_renew_ids(struct wait_ledger *ledger)
{
	if (!sampler_renew_epoch(ledger->sampler, &ledger->epoch))
		return;
	vector_for_each(waiter, &ledger->threads) {
		waiter->context = ledger_context(ledger, waiter->id, waiter->cpu);
		waiter->stack.count = waiter->held.stack.count = 0;
		if (waiter->stop_answer)
			waiter->stop_answer->stack.count = 0;
		waiter->stack_is_void = waiter->state == THREAD_BLOCKED && !waiter->tag;
	}
}

bool ledger_restore_stacks(struct wait_ledger *ledger)
{
	uint64_t now = clock_now(), end = 0;
	struct proc_stat stat;

	for (size_t i = ledger->threads.count; i--;) {
		struct waiter *waiter = &ledger->threads.items[i];

		/* A thread that pitop has just stopped must settle before it is asked again. */
		if (!waiter->stack_is_void || waiter->stop_asked + REST_AFTER_STOP > now)
			continue;
		uint64_t used = clock_read(CLOCK_THREAD_CPUTIME_ID);

		end = end ?: used + RESTORING_BUDGET;
		if (used >= end)
			return true;
		/* A kernel thread shows its stack only as it blocks, so it is left out until then.
		 */
		if (proc_read_stat(ledger->sampler->host->root, waiter->id, &stat) &&
		    stat.kernel_thread)
			ledger_remove(ledger, waiter, waiter->start);
		else
			ledger_ask(ledger, waiter, QUESTION_LOOK);
	}
	return false;
}

void ledger_finish(struct wait_ledger *ledger, uint64_t time)
{
	vector_for_each(waiter, &ledger->threads)
		ledger_enter(ledger, waiter, THREAD_RUNNING, time);
	give_up_answers(ledger, TIME_NEVER);
}

void ledger_free(struct wait_ledger *ledger)
{
	vector_for_each(waiter, &ledger->threads)
		free_waiter(waiter);
	vector_for_each(late, &ledger->unanswered)
		vector_free(&late->span.stack);
	vector_free(&ledger->unwound);
	vector_free(&ledger->threads);
	vector_free(&ledger->unanswered);
	map64_free(&ledger->by_tid);
}

bool state_is_blocked(char state)
{
	return state && strchr("SDITt", state);
}
