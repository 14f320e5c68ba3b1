#include "sampling/perf/backend.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/map64.h"
#include "sampling/perf/decode.h"
#include "sampling/perf/event_set.h"

#define KB 1024UL

/* A ring holds about this many samples: at 1 ms, a tenth of a second. */
#define SAMPLES_PER_RING 120
#define SAMPLE_WITHOUT_STACK 256
#define ALL_RINGS_BUDGET (256 * KB * KB)

struct perf_source {
	struct source source;
	struct perf_event_set set;
	uint32_t measure; /* NO_ID for the source of tasks */
	uint64_t *times;  /* of each ring's oldest record */
	size_t oldest;
	uint64_t reported_lost;
	struct map64 owners; /* (thread, CPU) to the id of the event that samples it */
	struct record_buffer buffer;
};

static struct perf_source *perf_source_of(struct source *source)
{
	return container_of(source, struct perf_source, source);
}

static uint64_t oldest_time(const struct perf_ring *ring)
{
	if (perf_ring_is_empty(ring))
		return TIME_NEVER;
	return perf_ring_word(ring, perf_decode_time_offset(perf_ring_header(ring)));
}

static uint64_t choose_oldest(struct perf_source *self)
{
	self->oldest = 0;
	for (size_t i = 1; i < self->set.rings.count; i++)
		if (self->times[i] < self->times[self->oldest])
			self->oldest = i;
	return self->times[self->oldest];
}

static uint64_t refresh(struct source *source)
{
	struct perf_source *self = perf_source_of(source);

	for (size_t i = 0; i < self->set.rings.count; i++) {
		perf_ring_refresh(&self->set.rings.items[i]);
		self->times[i] = oldest_time(&self->set.rings.items[i]);
	}
	return choose_oldest(self);
}

/* Where two events sample one thread, the first to be heard from keeps it until it ends. */
static bool is_repeat(struct perf_source *self, const struct event *event, uint64_t id)
{
	uint32_t owner = id % NO_ID;

	if (!self->set.may_repeat)
		return false;
	if (event->kind == EVENT_SAMPLE)
		return map64_intern(&self->owners, map64_pair(event->tid, event->sample.cpu),
				    owner) != owner;
	vector_for_each(ring, &self->set.rings)
		map64_remove(&self->owners, map64_pair(event->tid, ring->cpu));
	return false;
}

/* Returns whether the event is to be passed on. */
static bool complete_event(struct perf_source *self, struct event *event, uint64_t id)
{
	if (self->measure == NO_ID) {
		if (event->kind == EVENT_LOSS)
			event->kind = EVENT_TASKS_LOST;
		return true;
	}
	if (event->kind == EVENT_LOSS) {
		event->loss.measure = self->measure;
		self->reported_lost += event->loss.lost;
		return true;
	}
	if (is_repeat(self, event, id) || event->kind != EVENT_SAMPLE)
		return false;
	event->sample.measure = self->measure;
	return true;
}

static uint64_t take(struct source *source, struct event_sink *sink)
{
	struct perf_source *self = perf_source_of(source);
	struct perf_ring *ring = &self->set.rings.items[self->oldest];
	struct event event;
	uint64_t id;

	if (perf_decode(&self->set.attributes, perf_ring_record(ring, &self->buffer), &event,
			&id) &&
	    complete_event(self, &event, id))
		sink->accept(sink, &event);
	perf_ring_skip(ring);
	self->times[self->oldest] = oldest_time(ring);
	return choose_oldest(self);
}

static void disable(struct source *source)
{
	perf_event_set_disable(&perf_source_of(source)->set);
}

/* The kernel tells of a loss only in front of the next record, and there may have been none. */
static void settle(struct source *source, struct event_sink *sink)
{
	struct perf_source *self = perf_source_of(source);
	struct event event = { EVENT_LOSS, .time = clock_now(), .loss = { self->measure } };
	uint64_t lost;

	if (self->measure == NO_ID || !perf_event_set_lost(&self->set, &lost) ||
	    lost <= self->reported_lost)
		return;
	event.loss.lost = lost - self->reported_lost;
	sink->accept(sink, &event);
}

static void close_source(struct source *source)
{
	struct perf_source *self = perf_source_of(source);

	perf_event_set_close(&self->set);
	vector_free(&source->fds);
	map64_free(&self->owners);
	free(self->times);
	free(self);
}

static const struct source_operations operations = { refresh, take, disable, settle, close_source };

static struct error *open_source(const struct target *target, struct perf_event_attr *attributes,
				 struct ring_plan plan, uint32_t measure, struct source **source)
{
	struct perf_source *self = memory_new(struct perf_source);

	attributes->sample_type |= PERF_DECODE_BASICS;
	attributes->sample_id_all = true;
	struct error *error = perf_event_set_open(&self->set, attributes, target, plan);

	if (error) {
		close_source(&self->source);
		return error;
	}
	self->source.operations = &operations;
	self->source.user_only = self->set.user_only;
	self->measure = measure;
	self->times = memory_new_array(uint64_t, self->set.rings.count);
	vector_for_each(ring, &self->set.rings)
		vector_push(&self->source.fds, ring->fd);
	*source = &self->source;
	return NULL;
}

static struct error *open_tasks(const struct target *target, struct source **source)
{
	struct perf_event_attr attributes = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = true,
		.mmap = true,
		.mmap2 = true,
		.comm = true,
		.comm_exec = true,
		.task = true,
	};

	/* Urgent, so that a binary is opened before its process can end. */
	return open_source(target, &attributes, (struct ring_plan){ 128 * KB, 16 * KB, true },
			   NO_ID, source);
}

static size_t power_of_two_above(size_t size)
{
	return 1UL << (64 - __builtin_clzl(size - 1));
}

static struct ring_plan plan_sample_rings(uint32_t stack_bytes)
{
	size_t record = stack_bytes + SAMPLE_WITHOUT_STACK;
	struct ring_plan plan = { power_of_two_above(MAX(SAMPLES_PER_RING * record, 128 * KB)),
				  power_of_two_above(MAX(3 * record, 16 * KB)) };

	/* An ordinary user's locked memory must do for other samplers too. */
	if (geteuid() || plan.size * sysconf(_SC_NPROCESSORS_CONF) > ALL_RINGS_BUDGET)
		plan.size /= 2;
	return plan;
}

static struct error *open_samples(const struct target *target, const struct sample_request *request,
				  struct source **source)
{
	struct perf_event_attr attributes = request->trigger;

	/* With a fixed period, asking for the period makes software events sample every time. */
	attributes.sample_type =
		PERF_SAMPLE_IP | PERF_SAMPLE_REGS_USER | (attributes.freq ? PERF_SAMPLE_PERIOD : 0);
	attributes.sample_regs_user = perf_decode_register_mask(request->stack_bytes);
	if (request->stack_bytes) {
		attributes.sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER;
		attributes.exclude_callchain_user = true;
		attributes.sample_stack_user = request->stack_bytes;
	}
	/* For is_repeat(), which must know when a thread's number may go to another. */
	attributes.task = target->kind != TARGET_SYSTEM && !target->held;
	return open_source(target, &attributes, plan_sample_rings(request->stack_bytes),
			   request->measure, source);
}

const struct backend perf_backend = { "perf", open_tasks, open_samples };
