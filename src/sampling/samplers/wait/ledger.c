#include "sampling/samplers/wait/ledger.h"

#include <errno.h>

#include "base/clock.h"
#include "base/file.h"
#include "os/proc.h"

/* An answer's weight is its tag. The sample of a switch weighs 1. */
#define FIRST_TAG 2
/* An answer is lost only where the queue overflows. */
#define LONGEST_ANSWER (2 * NS_PER_SECOND)

struct waiter *ledger_find(const struct wait_ledger *ledger, uint32_t tid)
{
	uint32_t index = map64_get(&ledger->by_tid, tid);

	return index == NO_ID ? NULL : &ledger->threads.items[index];
}

struct waiter *ledger_get(struct wait_ledger *ledger, struct task_id id)
{
	uint32_t index = map64_intern(&ledger->by_tid, id.tid, ledger->threads.count);

	if (index == ledger->threads.count)
		vector_push(&ledger->threads,
			    (struct waiter){ id, .stack = NO_ID, .counted_until = INT64_MAX });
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
	return (struct span_reading){ waiter->state == THREAD_BLOCKED ? ledger->wait_measure :
									ledger->runnable_measure,
				      waiter->context, waiter->stack, waiter->start,
				      MAX(end, waiter->start) };
}

void ledger_enter(struct wait_ledger *ledger, struct waiter *waiter, enum thread_state state,
		  uint64_t time)
{
	struct span_reading span = span_of(ledger, waiter, time);

	if (waiter->tag)
		vector_push(&ledger->unanswered, (struct unanswered_span){ waiter->tag, span });
	else if (waiter->state != THREAD_RUNNING && (span.to > span.from || waiter->announced))
		hand_over(ledger, span);
	if (state == THREAD_RUNNING)
		waiter->stack = NO_ID;
	waiter->state = state;
	waiter->start = time;
	waiter->announced = waiter->found_blocked = false;
	waiter->asked = QUESTION_NONE;
	waiter->tag = waiter->seen_gone = 0;
}

void ledger_remove(struct wait_ledger *ledger, struct waiter *waiter, uint64_t time)
{
	uint32_t tid = waiter->id.tid;

	ledger_enter(ledger, waiter, THREAD_RUNNING, time);
	free(waiter->stop_answer);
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

static struct stack_label label_of(struct wait_ledger *ledger, const struct event *event)
{
	return ledger->sampler->host->operations->stack(ledger->sampler->host, event);
}

/* A thread that is where its last stop found it needs no other to be known by. */
static struct stack_label label_look(struct wait_ledger *ledger, const struct event *event,
				     const struct stop_answer *stop)
{
	const uint64_t *seen = event->sample.registers.value;

	if (stop && seen[REGISTER_SP] == stop->registers.value[REGISTER_SP] &&
	    seen[REGISTER_PC] == stop->registers.value[REGISTER_PC]) {
		struct event restored = *event;

		restored.sample.registers = stop->registers;
		if (label_of(ledger, &restored).id == stop->stack)
			return (struct stack_label){ stop->stack, true };
	}
	return label_of(ledger, event);
}

static void take_stop(struct wait_ledger *ledger, struct waiter *waiter, const struct event *event)
{
	waiter->stop_answer = waiter->stop_answer ?: memory_new(struct stop_answer);
	*waiter->stop_answer = (struct stop_answer){ event->sample.registers, NO_ID, event->time };
	if (event->sample.user != USER_NONE)
		waiter->stack = waiter->stop_answer->stack = label_of(ledger, event).id;
}

static void take_look(struct wait_ledger *ledger, struct waiter *waiter, const struct event *event)
{
	if (event->sample.user == USER_NONE)
		return;
	struct stack_label label = label_look(ledger, event, waiter->stop_answer);

	/* It was asked whether this is still the same wait, and it is not. */
	if (waiter->stack != NO_ID && waiter->stack != label.id) {
		ledger_enter(ledger, waiter, THREAD_BLOCKED, event->time);
		waiter->asked = QUESTION_LOOK;
	}
	waiter->stack = label.id;
	if (!label.complete && ledger->may_stop)
		ledger_ask(ledger, waiter, QUESTION_STOP);
}

/* The wait has ended meanwhile. If it did so before the answer was taken, that is of another. */
static void take_late(struct wait_ledger *ledger, struct span_reading span,
		      const struct event *event)
{
	struct waiter *waiter = ledger_find(ledger, event->tid);

	if (event->time <= span.to && event->sample.user != USER_NONE) {
		struct stack_label label =
			label_look(ledger, event, waiter ? waiter->stop_answer : NULL);

		span.stack = label.id;
		/* Its waits are too short for a second question, so the next gets a stop at once.
		 */
		if (waiter && !label.complete && !waiter->stop_answer)
			waiter->stop_answer = memory_new(struct stop_answer);
	}
	hand_over(ledger, span);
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
			take_late(ledger, ledger->unanswered.items[i].span, event);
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
			hand_over(ledger, late->span);
		else
			ledger->unanswered.items[kept++] = *late;
	}
	ledger->unanswered.count = kept;
}

void ledger_announce(struct wait_ledger *ledger)
{
	give_up_answers(ledger, clock_now() - LONGEST_ANSWER);
	vector_for_each(waiter, &ledger->threads) {
		if (waiter->state == THREAD_RUNNING || waiter->announced ||
		    (waiter->tag && waiter->stack == NO_ID))
			continue;
		waiter->announced = true;
		hand_over(ledger, span_of(ledger, waiter, TIME_NEVER));
	}
}

void ledger_list_stacks(struct wait_ledger *ledger, stack_places *places)
{
	vector_for_each(waiter, &ledger->threads) {
		vector_push(places, &waiter->stack);
		vector_push(places, &waiter->held.stack);
		if (waiter->stop_answer)
			vector_push(places, &waiter->stop_answer->stack);
	}
	vector_for_each(late, &ledger->unanswered)
		vector_push(places, &late->span.stack);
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
		free(waiter->stop_answer);
	vector_free(&ledger->threads);
	vector_free(&ledger->unanswered);
	map64_free(&ledger->by_tid);
}

bool state_is_blocked(char state)
{
	return state && strchr("SDITt", state);
}
