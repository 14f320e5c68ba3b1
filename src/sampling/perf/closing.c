#include "sampling/perf/closing.h"

#include <linux/perf_event.h>
#include <pthread.h>
#include <string.h>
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
	int *list = memcpy(memory_new_array(int, count + 1), fds, count * sizeof(*fds));
	pthread_t thread;

	list[count] = -1;
	if (type == PERF_TYPE_TRACEPOINT && !pthread_create(&thread, NULL, close_all, list))
		pthread_detach(thread);
	else
		close_all(list);
}
