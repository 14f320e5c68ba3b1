#include "sampling/drain.h"

#include <criterion/criterion.h>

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
