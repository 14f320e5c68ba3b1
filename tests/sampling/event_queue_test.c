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

/* As in a build, whose forks wake the drain at every turn, while the collector is held up. */
Test(event_queue, holds_thousands_of_small_rounds)
{
	static uint8_t stack[2000];
	struct counting_sink counts = { { count } };
	struct event_queue queue;

	event_queue_init(&queue, 16 << 20);
	for (int round = 0; round < 2000; round++) {
		stack[sizeof(stack) - 1] = round;
		queue.sink.accept(&queue.sink,
				  &(struct event){ EVENT_MAPPING, .mapping.path = "/lib" });
		queue.sink.accept(&queue.sink,
				  &(struct event){ EVENT_SAMPLE, .time = round,
						   .sample.stack = { stack, sizeof(stack) } });
		event_queue_publish(&queue, round);
	}
	event_queue_take(&queue, &counts.sink);
	cr_assert_eq(counts.samples, 2000);
	cr_assert_eq(counts.mappings, 2000);
	cr_assert_eq(queue.bytes, 0);
	event_queue_free(&queue);
}

struct peeker {
	struct event_sink sink, ahead;
	struct event_queue *queue;
	uint64_t sum_ahead;
};

static void add_up(struct event_sink *sink, const struct event *event)
{
	container_of(sink, struct peeker, ahead)->sum_ahead += event->time;
}

static void peek_at_second(struct event_sink *sink, const struct event *event)
{
	struct peeker *peeker = container_of(sink, struct peeker, sink);

	if (event->time != 10)
		return;
	peeker->queue->sink.accept(&peeker->queue->sink,
				   &(struct event){ EVENT_EXIT, .time = 1000 });
	event_queue_publish(peeker->queue, 1001);
	event_queue_peek(peeker->queue, &peeker->ahead);
}

Test(event_queue, shows_what_is_to_come_while_it_hands_over)
{
	struct event_queue queue;
	struct peeker peeker = { { peek_at_second }, { add_up }, &queue };

	event_queue_init(&queue, 1 << 20);
	for (uint64_t time = 1; time <= 100; time *= 10)
		queue.sink.accept(&queue.sink, &(struct event){ EVENT_EXIT, .time = time });
	event_queue_publish(&queue, 101);
	event_queue_take(&queue, &peeker.sink);
	cr_assert_eq(peeker.sum_ahead, 1100);
	event_queue_free(&queue);
}

Test(event_queue, holds_a_stack_that_is_larger_than_its_blocks)
{
	static uint8_t stack[1 << 20];
	struct counting_sink counts = { { count } };
	struct event_queue queue;

	event_queue_init(&queue, 64 << 20);
	for (int i = 0; i < 3; i++) {
		stack[sizeof(stack) - 1] = i;
		queue.sink.accept(
			&queue.sink,
			&(struct event){ EVENT_SAMPLE, .time = i,
					 .sample = { .stack = { stack, sizeof(stack) } } });
	}
	event_queue_publish(&queue, 3);
	event_queue_take(&queue, &counts.sink);
	cr_assert(counts.samples == 3 && !counts.lost);
	event_queue_free(&queue);
}

Test(event_queue, keeps_the_start_of_deep_stacks_when_full)
{
	static uint8_t stack[1 << 20];
	struct counting_sink counts = { { count } };
	struct event_queue queue;

	event_queue_init(&queue, 8 << 20);
	for (int i = 0; i < 100; i++) {
		memset(stack, i, sizeof(stack));
		queue.sink.accept(&queue.sink,
				  &(struct event){ EVENT_SAMPLE, .time = i,
						   .sample.stack = { stack, sizeof(stack) } });
	}
	cr_assert_leq(queue.bytes, 10 << 20);
	event_queue_publish(&queue, 100);
	event_queue_take(&queue, &counts.sink);
	cr_assert(counts.samples == 100 && !counts.lost);
	event_queue_free(&queue);
}

Test(event_queue, keeps_shallow_stacks_when_deep_ones_have_filled_it)
{
	static uint8_t stack[1 << 20];
	struct counting_sink counts = { { count } };
	struct event_queue queue;

	event_queue_init(&queue, 8 << 20);
	for (int i = 0; i < 100; i++) {
		size_t size = i % 2 ? sizeof(stack) : 2000;

		memset(stack, i, size);
		queue.sink.accept(&queue.sink, &(struct event){ EVENT_SAMPLE, .time = i,
								.sample.stack = { stack, size } });
	}
	event_queue_publish(&queue, 100);
	event_queue_take(&queue, &counts.sink);
	cr_assert_eq(counts.lost, 0);
	cr_assert_eq(counts.samples, 100);
	event_queue_free(&queue);
}

static void check_payload(struct event_sink *sink, const struct event *event)
{
	const struct sample_event *sample = &event->sample;

	if (event->kind == EVENT_MAPPING) {
		cr_assert_str_eq(event->mapping.path, "/lib");
		cr_assert_str_eq(event->mapping.build_id, "abcd");
	} else {
		cr_assert_eq(sample->kernel_frames[0], 1);
		cr_assert_eq(sample->user_frames[1], 3);
		cr_assert_eq(sample->stack.frame_chain[0], 4);
		cr_assert_str_eq((const char *)sample->stack.bytes, "stack");
	}
	container_of(sink, struct counting_sink, sink)->samples++;
}

Test(event_queue, copies_all_that_an_event_points_to)
{
	struct {
		uint64_t kernel[1], user[2], chain[1];
		uint8_t stack[6];
		char path[5], build_id[5];
	} source = { { 1 }, { 2, 3 }, { 4 }, "stack", "/lib", "abcd" };
	struct sample_event sample = { .kernel_frames = source.kernel,
				       .kernel_frame_count = 1,
				       .user_frames = source.user,
				       .user_frame_count = 2,
				       .stack = { source.stack, 6, source.chain, 1 } };
	struct code_mapping mapping = { .path = source.path, .build_id = source.build_id };
	struct counting_sink counts = { { check_payload } };
	struct event_queue queue;

	event_queue_init(&queue, 1 << 20);
	queue.sink.accept(&queue.sink, &(struct event){ EVENT_SAMPLE, .sample = sample });
	queue.sink.accept(&queue.sink, &(struct event){ EVENT_MAPPING, .mapping = mapping });
	explicit_bzero(&source, sizeof(source));
	event_queue_publish(&queue, 1);
	event_queue_take(&queue, &counts.sink);
	cr_assert_eq(counts.samples, 2);
	event_queue_free(&queue);
}
