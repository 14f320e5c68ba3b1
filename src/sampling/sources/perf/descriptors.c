#include "sampling/sources/perf/descriptors.h"

#include <linux/perf_event.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

struct visit {
	const int *fds;
	size_t first, end;
	descriptor_visitor *visitor; /* NULL tells a keeper to end */
	void *context;
};

struct keeper {
	pthread_t thread;
	size_t first, end; /* its places */
	bool has_table;
	pthread_mutex_t turn; /* held from a request until its answer */
	sem_t asked, answered;
	struct visit visit;
};

static size_t descriptor_limit(void)
{
	struct rlimit limit;

	return getrlimit(RLIMIT_NOFILE, &limit) ? SIZE_MAX : limit.rlim_cur;
}

static void make_visit(const struct visit *visit)
{
	for (size_t place = visit->first; place < visit->end; place++)
		if (visit->fds[place] >= 0)
			visit->visitor(visit->fds[place], place, visit->context);
}

static void await(sem_t *semaphore)
{
	while (sem_wait(semaphore))
		continue;
}

static void mark_wanted(int fd, UNUSED size_t place, void *wanted)
{
	((bool *)wanted)[fd] = true;
}

/* A new table starts as a copy, which would keep pipes and other events open. */
static bool take_own_table(struct visit visit)
{
	size_t limit = descriptor_limit();
	AUTO_FREE bool *wanted = memory_new_array(bool, limit);

	if (unshare(CLONE_FILES))
		return false;
	visit.visitor = mark_wanted;
	visit.context = wanted;
	make_visit(&visit);
	for (size_t fd = 0; fd < limit; fd++)
		if (!wanted[fd])
			close((int)fd);
	return true;
}

/* Its descriptors are closed when it ends. */
static void *keep(void *argument)
{
	struct keeper *keeper = argument;

	pthread_setname_np(pthread_self(), "pitop-keeper");
	keeper->has_table = take_own_table(keeper->visit);
	for (;;) {
		sem_post(&keeper->answered);
		await(&keeper->asked);
		if (!keeper->visit.visitor)
			return NULL;
		make_visit(&keeper->visit);
	}
}

static void free_keeper(struct keeper *keeper)
{
	pthread_mutex_destroy(&keeper->turn);
	sem_destroy(&keeper->asked);
	sem_destroy(&keeper->answered);
	free(keeper);
}

static void dismiss(struct keeper *keeper)
{
	keeper->visit.visitor = NULL;
	sem_post(&keeper->asked);
	pthread_join(keeper->thread, NULL);
	free_keeper(keeper);
}

/* A signal's handler would not find its descriptors on such a thread. */
static bool start_without_signals(struct keeper *keeper)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	bool started = !pthread_create(&keeper->thread, NULL, keep, keeper);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return started;
}

/* Where there can be no keeper, they stay, and a later opening says that there are too many. */
static void hand_over(struct perf_descriptors *fds)
{
	struct keeper *keeper = memory_new(struct keeper);

	*keeper = (struct keeper){ .first = fds->kept,
				   .end = fds->count,
				   .visit = { fds->items, fds->kept, fds->count } };
	pthread_mutex_init(&keeper->turn, NULL);
	sem_init(&keeper->asked, 0, 0);
	sem_init(&keeper->answered, 0, 0);
	if (!start_without_signals(keeper)) {
		free_keeper(keeper);
		return;
	}
	await(&keeper->answered);
	if (!keeper->has_table) {
		dismiss(keeper);
		return;
	}
	vector_push(&fds->keepers, keeper);
	for (; fds->kept < fds->count; fds->kept++)
		close(fds->items[fds->kept]);
}

void perf_descriptors_make_room(struct perf_descriptors *fds, bool all_opened)
{
	if (fds->kept == fds->count || *vector_last(fds) < 0)
		return;
	/* Each takes the lowest number that is free, so the last tells how full the table is. */
	size_t in_use = *vector_last(fds), quarter = descriptor_limit() / 4;

	if (in_use >= (all_opened ? quarter : 3 * quarter))
		hand_over(fds);
}

void perf_descriptors_visit(const struct perf_descriptors *fds, size_t count,
			    descriptor_visitor *visit, void *context)
{
	vector_for_each(each, &fds->keepers) {
		struct keeper *keeper = *each;

		pthread_mutex_lock(&keeper->turn);
		keeper->visit = (struct visit){ fds->items, keeper->first, MIN(keeper->end, count),
						visit, context };
		sem_post(&keeper->asked);
		await(&keeper->answered);
		pthread_mutex_unlock(&keeper->turn);
	}
	make_visit(&(struct visit){ fds->items, fds->kept, count, visit, context });
}

void perf_descriptors_close(struct perf_descriptors *fds, uint32_t type)
{
	vector_for_each(keeper, &fds->keepers)
		dismiss(*keeper);
	vector_free(&fds->keepers);
	if (fds->count)
		perf_close_events(fds->items + fds->kept, fds->count - fds->kept, type);
	vector_free(fds);
}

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
