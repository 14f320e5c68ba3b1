#include "sampling/sources/perf/spawners.h"

#include <unistd.h>

#include "os/perf_open.h"

/*
 * Context switches are slower without the swap, so creators of long-lived threads are left alone.
 */
#define ENDINGS_OF_A_SPAWNER 3

static void note_ending(struct spawners *spawners, uint32_t creator)
{
	struct perf_event_attr own = { .type = PERF_TYPE_SOFTWARE,
				       .config = PERF_COUNT_SW_DUMMY,
				       .disabled = true,
				       .exclude_kernel = true };
	uint32_t endings = map64_get(&spawners->endings, creator);

	if (endings >= ENDINGS_OF_A_SPAWNER)
		return;
	map64_set(&spawners->endings, creator, ++endings);
	int fd = endings == ENDINGS_OF_A_SPAWNER ? perf_open_event(&own, (pid_t)creator, -1, -1) :
						   -1;

	if (fd >= 0)
		map64_set(&spawners->events, creator, fd);
}

static void forget(struct spawners *spawners, uint32_t tid)
{
	uint32_t fd = map64_get(&spawners->events, tid);

	if (fd != NO_ID)
		close((int)fd);
	map64_remove(&spawners->events, tid);
	map64_remove(&spawners->endings, tid);
	map64_remove(&spawners->creators, tid);
}

void spawners_follow(struct spawners *spawners, const struct event *event)
{
	if (event->kind == EVENT_FORK && event->parent.tid && event->parent.tid != TASK_RELEASED) {
		forget(spawners, event->tid);
		map64_set(&spawners->creators, event->tid, event->parent.tid);
		map64_intern(&spawners->endings, event->parent.tid, 0);
	} else if (event->kind == EVENT_EXIT) {
		uint32_t creator = map64_get(&spawners->creators, event->tid);

		forget(spawners, event->tid);
		if (creator != NO_ID)
			note_ending(spawners, creator);
	}
}

void spawners_free(struct spawners *spawners)
{
	for (size_t i = 0; i < spawners->events.capacity; i++)
		if (spawners->events.slots[i].value != NO_ID)
			close((int)spawners->events.slots[i].value);
	map64_free(&spawners->creators);
	map64_free(&spawners->endings);
	map64_free(&spawners->events);
}
