#include "sampling/sources/perf/counter.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/map64.h"
#include "os/perf_open.h"

#define MOST_ATTEMPTS 4

static bool read_event(int fd, struct counter_reading *reading)
{
	return read(fd, reading, sizeof(*reading)) == sizeof(*reading);
}

/* Returns 0 or the system's code. */
static int open_one(struct counter *counter, struct perf_event_attr *attributes, pid_t tid, int cpu)
{
	attributes->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attributes->precise_ip = 0;
	int fd = perf_open_event(attributes, tid, cpu, -1);

	if (fd < 0)
		return errno;
	vector_push(&counter->fds, fd);
	counter->type = attributes->type;
	return 0;
}

/* Each CPU's event is a group of its own, in the same place as its descriptor. */
static bool follow_cpus(struct counter *counter)
{
	AUTO_VECTOR watched_events returned = { 0 };

	cpu_watch_look(&counter->cpus, &returned);
	vector_for_each(event, &returned) {
		int *fd = &counter->fds.items[event->place];
		int old = *fd;

		*fd = perf_open_event(&event->attributes, PERF_EVERY_TASK, (int)event->cpu, -1);
		counter->lacks_cpus |= *fd < 0 && errno != ENODEV;
		counter->groups.items[event->place] = (struct counter_group){ event->place, 1 };
		/* Only now, since closing a tracepoint's last event is slow. */
		file_close(&old);
	}
	return !returned.count && !counter->lacks_cpus;
}

static struct error *open_for_cpus(struct counter *counter, const struct trace_point *point)
{
	int cpu_count = (int)sysconf(_SC_NPROCESSORS_CONF);
	struct perf_event_attr attributes = { 0 };
	bool any = false;

	vector_for_each(encoding, &point->encodings) {
		trace_point_fill(point, encoding, &attributes);
		for (int cpu = 0; cpu < cpu_count; cpu++) {
			if (encoding->cpus.count && !id_vector_contains(&encoding->cpus, cpu))
				continue;
			size_t place = counter->fds.count;

			cpu_watch_cpu(&counter->cpus, cpu);
			int code = open_one(counter, &attributes, PERF_EVERY_TASK, cpu);

			if (code && code != ENODEV) /* which is an offline CPU */
				return perf_open_error("", code, &attributes, PERF_EVERY_TASK);
			if (code)
				vector_push(&counter->fds, -1);
			any |= !code;
			cpu_watch_add(&counter->cpus,
				      (struct watched_event){ attributes, cpu, place });
			vector_push(&counter->groups, (struct counter_group){ place, 1 });
		}
	}
	counter->can_scale = true;
	counter->follow_cpus = follow_cpus;
	return any ? NULL : error_new("every CPU that has the event is offline");
}

static struct error *open_for_thread(struct counter *counter, const struct trace_point *point,
				     struct task_id thread, bool held)
{
	struct perf_event_attr attributes = { .inherit = true,
					      .disabled = held,
					      .enable_on_exec = held };
	struct counter_group group = { counter->fds.count, point->encodings.count };

	vector_for_each(encoding, &point->encodings) {
		trace_point_fill(point, encoding, &attributes);
		int code = open_one(counter, &attributes, (pid_t)thread.tid, -1);

		if (code)
			return perf_open_error("", code, &attributes, (pid_t)thread.pid);
	}
	vector_push(&counter->groups, group);
	return NULL;
}

static struct error *open_for_threads(struct counter *counter, const struct trace_point *point,
				      const task_vector *threads, bool held)
{
	struct error *refusal = NULL;

	vector_for_each(thread, threads) {
		struct error *error = open_for_thread(counter, point, *thread, held);

		/* One that has ended, or has become another user's, does not stop the others. */
		if (error && error->system_code != ESRCH && error->system_code != EACCES)
			return error_first(error, refusal);
		refusal = error_first(refusal, error);
		perf_descriptors_make_room(&counter->fds, false);
	}
	perf_descriptors_make_room(&counter->fds, true);
	if (!counter->groups.count)
		return refusal ?: error_new("the target has ended");
	error_free(refusal);
	return NULL;
}

static bool has_new_threads(const struct target *target, const task_vector *known)
{
	AUTO_VECTOR task_vector threads = { 0 };
	AUTO_MAP64 struct map64 tids = { 0 };

	vector_for_each(thread, known)
		map64_set(&tids, thread->tid, 1);
	target_catch_up(target);
	target_list_threads(target, "", &threads);
	vector_for_each(thread, &threads)
		if (map64_get(&tids, thread->tid) == NO_ID)
			return true;
	return false;
}

/*
 * A thread that starts while the others are being opened may or may not have inherited the event,
 * and counts cannot be told apart as samples can. So the whole is opened again until none has.
 */
struct error *perf_counter_open(struct counter *counter, const struct trace_point *point,
				const struct target *target)
{
	*counter = (struct counter){ read_event };
	if (point->system_only || target->kind == TARGET_SYSTEM)
		return open_for_cpus(counter, point);
	for (int attempt = 1;; attempt++) {
		AUTO_VECTOR task_vector threads = { 0 };
		struct counter earlier = *counter;

		*counter = (struct counter){ read_event,
					     .can_scale = counter_covers_every_core(point) };
		target_catch_up(target);
		target_list_threads(target, "", &threads);
		struct error *error = open_for_threads(counter, point, &threads, target->held);

		/* Only now, since closing a tracepoint's last event is slow. */
		counter_close(&earlier);
		if (error || attempt == MOST_ATTEMPTS || !has_new_threads(target, &threads))
			return error;
	}
}
