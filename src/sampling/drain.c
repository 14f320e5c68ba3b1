#include "sampling/drain.h"

#include <poll.h>
#include <sched.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

#define LEAST_QUEUE (64UL << 20)
#define QUEUE_PER_CPU (8UL << 20) /* a quarter of a second of whole stacks, at 1 ms */
#define MOST_QUEUE (512UL << 20)
#define LONGEST_WAIT_MS 50
#define SHORTEST_WAIT_US 1000 /* gathers the burst of records that an exec makes */
#define PREFERRED_NICE (-15)

/* It takes memory only while the collector is behind. */
static size_t queue_limit(void)
{
	cpu_set_t cpus;
	size_t wanted = sched_getaffinity(0, sizeof(cpus), &cpus) ?
				MOST_QUEUE :
				CPU_COUNT(&cpus) * QUEUE_PER_CPU;

	return MAX(LEAST_QUEUE, MIN(wanted, MOST_QUEUE));
}

void drain_init(struct drain *drain)
{
	*drain = (struct drain){ .wakeup = wakeup_open() };
	event_queue_init(&drain->queue, queue_limit());
	pthread_mutex_init(&drain->lock, NULL);
}

/*
 * The clock is read before the sources are. Whatever an event before that time depends on was
 * written before the event happened, so it is already there to be merged.
 */
static uint64_t merge(struct drain *drain)
{
	uint64_t now = clock_now();
	size_t count = drain->sources.count;
	struct source **sources = drain->sources.items;
	AUTO_FREE uint64_t *times = memory_new_array(uint64_t, count);

	for (size_t i = 0; i < count; i++)
		times[i] = sources[i]->operations->refresh(sources[i]);
	while (count) {
		size_t oldest = 0;

		for (size_t i = 1; i < count; i++)
			if (times[i] < times[oldest])
				oldest = i;
		if (times[oldest] >= now)
			break;
		times[oldest] =
			sources[oldest]->operations->take(sources[oldest], &drain->queue.sink);
	}
	return now;
}

void drain_step(struct drain *drain)
{
	pthread_mutex_lock(&drain->lock);
	event_queue_publish(&drain->queue, merge(drain));
	pthread_mutex_unlock(&drain->lock);
}

void drain_add(struct drain *drain, struct source *source)
{
	pthread_mutex_lock(&drain->lock);
	vector_push(&drain->sources, source);
	pthread_mutex_unlock(&drain->lock);
	wakeup_signal(drain->wakeup);
}

void drain_remove(struct drain *drain, struct source *source)
{
	pthread_mutex_lock(&drain->lock);
	source->operations->disable(source);
	uint64_t now = merge(drain);

	if (source->operations->settle)
		source->operations->settle(source, &drain->queue.sink);
	event_queue_publish(&drain->queue, now);
	for (size_t i = 0; i < drain->sources.count; i++)
		if (drain->sources.items[i] == source)
			vector_remove(&drain->sources, i);
	pthread_mutex_unlock(&drain->lock);
	wakeup_signal(drain->wakeup);
}

typedef VECTOR(struct pollfd) poll_vector;

/* Returns false when the thread should end. */
static bool wait_for_work(struct drain *drain, poll_vector *waits)
{
	waits->count = 0;
	vector_push(waits, (struct pollfd){ drain->wakeup, POLLIN });
	pthread_mutex_lock(&drain->lock);
	vector_for_each(source, &drain->sources)
		vector_for_each(fd, &(*source)->fds)
			vector_push(waits, (struct pollfd){ *fd, POLLIN });
	bool stopping = drain->stopping;

	pthread_mutex_unlock(&drain->lock);
	if (stopping)
		return false;
	uint64_t before = clock_now();

	poll(waits->items, waits->count, LONGEST_WAIT_MS);
	if (waits->items[0].revents)
		wakeup_clear(drain->wakeup);
	else if (clock_now() - before < SHORTEST_WAIT_US * NS_PER_US)
		usleep(SHORTEST_WAIT_US);
	return true;
}

static void *run(void *argument)
{
	struct drain *drain = argument;
	AUTO_VECTOR poll_vector waits = { 0 };

	pthread_setname_np(pthread_self(), "pitop-drain");
	/* Where allowed, so that a saturated machine loses no samples. It runs very little. */
	setpriority(PRIO_PROCESS, gettid(), PREFERRED_NICE);
	while (wait_for_work(drain, &waits))
		drain_step(drain);
	return NULL;
}

struct error *drain_start(struct drain *drain)
{
	int code = pthread_create(&drain->thread, NULL, run, drain);

	drain->running = !code;
	return code ? error_system(code, "cannot start a thread") : NULL;
}

void drain_stop(struct drain *drain)
{
	if (!drain->running)
		return;
	pthread_mutex_lock(&drain->lock);
	drain->stopping = true;
	pthread_mutex_unlock(&drain->lock);
	wakeup_signal(drain->wakeup);
	pthread_join(drain->thread, NULL);
	drain->running = false;
}

void drain_free(struct drain *drain)
{
	drain_stop(drain);
	vector_for_each(source, &drain->sources)
		(*source)->operations->close(*source);
	vector_free(&drain->sources);
	pthread_mutex_destroy(&drain->lock);
	event_queue_free(&drain->queue);
	file_close(&drain->wakeup);
}
