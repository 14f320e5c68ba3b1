#include "sampling/counter.h"

#include <math.h>
#include <unistd.h>

#include "base/clock.h"

/* A group's events are read one after the other, so their times are this far from adding up. */
#define READING_SKEW (200 * NS_PER_US)

static uint64_t growth(uint64_t before, uint64_t after)
{
	return after - MIN(before, after);
}

/* A thread is on one kind of core at a time: each event is wanted throughout, and one runs. */
static struct counter_reading combine(const struct counter_reading *readings, size_t count)
{
	struct counter_reading all = { 0 };

	for (size_t i = 0; i < count; i++) {
		all.value += readings[i].value;
		all.running += readings[i].running;
		all.enabled = MAX(all.enabled, readings[i].enabled);
	}
	return all;
}

void counter_group_advance(struct counter_group *group, const struct counter_reading *readings,
			   bool can_scale, struct counter_step *step)
{
	struct counter_reading now = combine(readings, group->fd_count);
	uint64_t count = growth(group->last.value, now.value);
	uint64_t enabled = growth(group->last.enabled, now.enabled);
	uint64_t running = growth(group->last.running, now.running);
	uint64_t missed = growth(running, enabled);

	if (!can_scale || (group->fd_count > 1 && missed <= READING_SKEW))
		missed = 0;
	group->starved = missed && !running;
	if (group->starved)
		return;
	step->count += missed ? (uint64_t)llroundl((long double)count * enabled / running) : count;
	step->enabled += running + missed;
	step->missed += missed;
	group->last = now;
}

struct round {
	const struct counter *counter;
	struct counter_reading *readings;
	bool *was_read;
};

static void read_one(int fd, size_t place, void *context)
{
	struct round *round = context;

	round->was_read[place] = round->counter->read(fd, &round->readings[place]);
}

bool counter_advance(struct counter *counter, struct counter_step *step)
{
	size_t count = counter->fds.count;
	AUTO_FREE struct counter_reading *readings =
		memory_new_array(struct counter_reading, count);
	AUTO_FREE bool *was_read = memory_new_array(bool, count);
	bool starved = false;

	*step = (struct counter_step){ 0 };
	perf_descriptors_visit(&counter->fds, count, read_one,
			       &(struct round){ counter, readings, was_read });
	vector_for_each(group, &counter->groups) {
		if (!memchr(was_read + group->first_fd, false, group->fd_count))
			counter_group_advance(group, readings + group->first_fd, counter->can_scale,
					      step);
		starved |= group->starved;
	}
	step->partial = counter->follow_cpus && !counter->follow_cpus(counter);
	return step->enabled || step->count || !starved;
}

bool counter_covers_every_core(const struct trace_point *point)
{
	size_t cpus = 0;

	vector_for_each(encoding, &point->encodings) {
		if (!encoding->cpus.count)
			return true;
		cpus += encoding->cpus.count;
	}
	return cpus >= (size_t)sysconf(_SC_NPROCESSORS_ONLN);
}

void counter_close(struct counter *counter)
{
	perf_descriptors_close(&counter->fds, counter->type);
	vector_free(&counter->groups);
	cpu_watch_free(&counter->cpus);
}
