#include "sampling/event_queue.h"

#include <criterion/criterion.h>

struct counting_sink {
	struct event_sink sink;
	uint64_t samples, lost, mappings;
};

static void count(struct event_sink *sink, const struct event *event)
{
	struct counting_sink *counts = container_of(sink, struct counting_sink, sink);

	if (event->kind == EVENT_SAMPLE) {
		cr_assert_eq(event->sample.stack.bytes[event->sample.stack.size - 1],
			     (uint8_t)event->time, "each has its own copy");
		counts->samples++;
	}
	counts->lost += event->kind == EVENT_LOSS ? event->loss.lost : 0;
	counts->mappings += event->kind == EVENT_MAPPING && !strcmp(event->mapping.path, "/lib");
}

Test(event_queue, drops_and_counts_samples_when_full_but_keeps_mappings)
{
	static uint8_t stack[30000];
	struct counting_sink counts = { { count } };
	struct event_queue queue;

	event_queue_init(&queue, 1 << 20);
	for (int i = 0; i < 1000; i++) {
		stack[sizeof(stack) - 1] = i;
		queue.sink.accept(&queue.sink,
				  &(struct event){ EVENT_SAMPLE, .time = i,
						   .sample.stack = { stack, sizeof(stack) } });
		queue.sink.accept(&queue.sink,
				  &(struct event){ EVENT_MAPPING, .mapping.path = "/lib" });
	}
	event_queue_publish(&queue, 42);
	cr_assert_eq(event_queue_take(&queue, &counts.sink), 42);
	cr_assert(counts.samples > 20 && counts.samples < 50, "a megabyte's worth");
	cr_assert_eq(counts.samples + counts.lost, 1000);
	cr_assert_eq(counts.mappings, 1000);
	event_queue_free(&queue);
}
