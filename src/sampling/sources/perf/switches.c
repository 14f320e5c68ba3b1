#include "sampling/sources/perf/switches.h"

#include <sys/stat.h>

#include "base/file.h"
#include "os/tracefs.h"
#include "sampling/sources/perf/decode.h"
#include "sampling/sources/perf/event_set.h"
#include "sampling/sources/perf/ring_merge.h"

#define WAKEUP "sched:sched_wakeup"
#define RING_SIZE (1 << 20)
#define SMALLEST_RING (64 << 10)
#define FIRST_PID_NAMESPACE 0xeffffffcU /* PROC_PID_INIT_INO */

struct switches {
	struct source source;
	struct perf_event_set set;
	struct ring_merge merge;
	struct tracefs_field woken;
	bool of_system;
	struct map64 threads; /* otherwise those of the target */
	uint32_t measure, serial;
};

struct wakeup_record {
	struct perf_event_header header;
	uint64_t address;
	struct perf_basics basics;
	uint32_t size;
	uint8_t bytes[];
};

static struct switches *switches_of(struct source *source)
{
	return container_of(source, struct switches, source);
}

static uint64_t refresh(struct source *source)
{
	struct switches *self = switches_of(source);

	/* What a CPU did between its return and now is in no record. */
	if (perf_event_set_follow_cpus(&self->set))
		self->serial++;
	source->unwatched = self->set.late_cpus;
	return ring_merge_refresh(&self->merge);
}

static void pass_wakeup(struct switches *self, const struct wakeup_record *record,
			struct event_sink *sink)
{
	struct event event = { EVENT_SWITCH, .time = record->basics.time };

	if (self->woken.offset + sizeof(event.tid) > record->size)
		return;
	memcpy(&event.tid, record->bytes + self->woken.offset, sizeof(event.tid));
	if (!self->of_system && map64_get(&self->threads, event.tid) == NO_ID)
		return;
	event.switched = (struct switch_event){ SWITCH_WOKEN, record->basics.cpu, self->serial++ };
	sink->accept(sink, &event);
}

static void pass_switch(struct switches *self, const struct perf_event_header *record,
			struct event_sink *sink)
{
	const struct perf_basics *who =
		(const struct perf_basics *)((const uint8_t *)record + record->size) - 1;
	struct event event = { EVENT_SWITCH, who->pid, who->tid, who->time };
	enum switch_kind kind = SWITCH_IN;

	if (!who->tid || who->tid == TASK_RELEASED)
		return;
	if (!self->of_system)
		map64_set(&self->threads, who->tid, 1);
	if (record->misc & PERF_RECORD_MISC_SWITCH_OUT)
		kind = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? SWITCH_PREEMPTED :
									    SWITCH_BLOCKED;
	event.switched = (struct switch_event){ kind, who->cpu, self->serial++ };
	sink->accept(sink, &event);
}

static void take_other(struct switches *self, const struct perf_event_header *record,
		       struct event_sink *sink)
{
	struct event event;
	uint64_t id;

	if (!perf_decode(&self->set.attributes, record, &event, &id))
		return;
	if (event.kind == EVENT_EXIT)
		map64_remove(&self->threads, event.tid);
	if (event.kind != EVENT_LOSS)
		return;
	self->serial++;
	event.loss.measure = self->measure;
	sink->accept(sink, &event);
}

static uint64_t take(struct source *source, struct event_sink *sink)
{
	struct switches *self = switches_of(source);
	const struct perf_event_header *record = ring_merge_record(&self->merge);

	if (record->type == PERF_RECORD_SAMPLE)
		pass_wakeup(self, (const struct wakeup_record *)record, sink);
	else if (record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE)
		pass_switch(self, record, sink);
	else
		take_other(self, record, sink);
	return ring_merge_skip(&self->merge);
}

static void disable(struct source *source)
{
	perf_event_set_control(&switches_of(source)->set, PERF_EVENT_IOC_DISABLE);
}

static void close_source(struct source *source)
{
	struct switches *self = switches_of(source);

	perf_event_set_close(&self->set);
	ring_merge_free(&self->merge);
	map64_free(&self->threads);
	vector_free(&source->fds);
	free(self);
}

static const struct source_operations operations = { refresh, take, disable, NULL, close_source };

/* Anyone may wake a thread, and an event of its own hears nothing while it sleeps. */
static struct error *open_events(struct switches *self, const char *root,
				 const struct target *target)
{
	struct perf_event_attr switches = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_DECODE_BASICS,
		.sample_id_all = true,
		.context_switch = true,
		.task = target->kind != TARGET_SYSTEM,
	};
	struct perf_event_attr wakeups = {
		.type = PERF_TYPE_TRACEPOINT,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IP | PERF_DECODE_BASICS | PERF_SAMPLE_RAW,
		.sample_id_all = true,
	};
	AUTO_CLOSE int tracefs = -1;
	struct stat namespace;
	uint64_t id;

	if (!stat("/proc/self/ns/pid", &namespace) && namespace.st_ino != FIRST_PID_NAMESPACE)
		return error_new("tracepoints number threads as the host does, not as this "
				 "container does");
	TRY(tracefs_open(root, &tracefs));
	TRY(tracefs_read_id(tracefs, WAKEUP, &id));
	TRY(tracefs_find_number(tracefs, WAKEUP, "pid", &self->woken));
	wakeups.config = id;
	TRY(perf_event_set_open(&self->set, &switches, target,
				(struct ring_plan){ RING_SIZE, SMALLEST_RING }));
	return perf_event_set_add(&self->set, &wakeups, &(struct target){ TARGET_SYSTEM });
}

struct error *perf_switches_open(const char *root, const struct target *target,
				 struct source **source)
{
	struct switches *self = memory_new(struct switches);
	struct error *error = open_events(self, root, target);

	if (error) {
		close_source(&self->source);
		return error;
	}
	AUTO_VECTOR task_vector threads = { 0 };

	self->of_system = target->kind == TARGET_SYSTEM;
	if (!self->of_system)
		target_list_threads(target, root, &threads);
	vector_for_each(thread, &threads)
		map64_set(&self->threads, thread->tid, 1);
	self->source.operations = &operations;
	ring_merge_init(&self->merge, &self->set.rings);
	vector_for_each(ring, &self->set.rings)
		vector_push(&self->source.fds, ring->fd);
	*source = &self->source;
	return NULL;
}

void perf_switches_count_losses(struct source *source, uint32_t measure)
{
	switches_of(source)->measure = measure;
}
