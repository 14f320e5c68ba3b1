#include "sampling/perf/closing.h"

#include <linux/perf_event.h>
#include <pthread.h>
#include <unistd.h>

#include "base/memory.h"

/* Frees the list, which ends with -1. */
static void *close_all(void *list)
{
	for (const int *fd = list; *fd >= 0; fd++)
		close(*fd);
	free(list);
	return NULL;
}

void perf_close_events(const int *fds, size_t count, uint32_t type)
{
	if (!count)
		return;
	int *list = memory_new_array(int, count + 1), *end = list;
	pthread_t thread;

	for (size_t i = 0; i < count; i++)
		if (fds[i] >= 0)
			*end++ = fds[i];
	*end = -1;
	if (type == PERF_TYPE_TRACEPOINT && !pthread_create(&thread, NULL, close_all, list))
		pthread_detach(thread);
	else
		close_all(list);
}
