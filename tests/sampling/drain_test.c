#include "sampling/drain.h"

#include <criterion/criterion.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/clock.h"

/* A source that holds the events which a test gives it. */
struct listed_source {
	struct source source;
	struct event events[4];
	size_t count, taken;
};

static uint64_t next_time(struct source *source)
{
	struct listed_source *self = container_of(source, struct listed_source, source);

	return self->taken < self->count ? self->events[self->taken].time : TIME_NEVER;
}

static uint64_t take(struct source *source, struct event_sink *sink)
{
	struct listed_source *self = container_of(source, struct listed_source, source);

	sink->accept(sink, &self->events[self->taken++]);
	return next_time(source);
}

static void do_nothing(UNUSED struct source *source)
{
}

static const struct source_operations operations = { next_time, take, do_nothing, NULL,
						     do_nothing };

/* The thread's number tells the events apart. */
static void happen(struct listed_source *source, enum event_kind kind, uint32_t tid)
{
	uint64_t time = clock_now();

	source->events[source->count++] = (struct event){ kind, .time = time, .tid = tid };
	while (clock_now() == time)
		continue;
}

struct heard {
	struct event_sink sink;
	uint32_t digits;
};

static void hear(struct event_sink *sink, const struct event *event)
{
	struct heard *heard = container_of(sink, struct heard, sink);

	heard->digits = heard->digits * 10 + event->tid;
}

Test(drain, no_sample_follows_a_later_event_of_a_source_that_was_added_before)
{
	struct listed_source tasks = { { &operations } }, samples = { { &operations } };
	struct heard heard = { { hear } };
	struct drain drain;

	drain_init(&drain);
	drain_add(&drain, &tasks.source);
	happen(&samples, EVENT_SAMPLE, 1);
	happen(&tasks, EVENT_FORK, 2);
	drain_step(&drain);
	happen(&samples, EVENT_SAMPLE, 3);
	happen(&tasks, EVENT_FORK, 4);
	drain_add(&drain, &samples.source);
	happen(&samples, EVENT_SAMPLE, 5);
	drain_step(&drain);
	event_queue_take(&drain.queue, &heard.sink);
	cr_assert_eq(heard.digits, 2345);
	drain_free(&drain);
}

static atomic_int drain_priority;

static uint64_t note_priority(struct source *source)
{
	struct sched_param parameters = { 0 };

	sched_getparam(0, &parameters);
	drain_priority = parameters.sched_priority;
	return next_time(source);
}

/* As with `chrt -f 20 pitop`, which lets it keep up with a real-time target. */
Test(drain, keeps_a_higher_real_time_priority_when_deep_stacks_come)
{
	static const struct source_operations noting = { note_priority, take, do_nothing, NULL,
							 do_nothing };
	static uint8_t stack[1 << 20];
	struct listed_source samples = { { &noting } };
	struct drain drain;

	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 20 }))
		cr_skip_test("a real-time priority is not allowed");
	drain_init(&drain);
	drain_add(&drain, &samples.source);
	happen(&samples, EVENT_SAMPLE, 1);
	samples.events[0].sample.stack.bytes = stack;
	samples.events[0].sample.stack.size = sizeof(stack);
	drain_step(&drain);
	drain_priority = -1;
	cr_assert_null(drain_start(&drain));
	while (drain_priority < 0)
		usleep(1000);
	cr_assert_eq(drain_priority, 20);
	drain_free(&drain);
}
