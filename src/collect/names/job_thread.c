#include "collect/names/job_thread.h"

#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"

static void *work(void *argument)
{
	struct job_thread *thread = argument;

	/* It has inherited the collector's priority, and no sample waits for its work. */
	setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, getpid()));
	pthread_mutex_lock(&thread->lock);
	while (!thread->stopping) {
		if (thread->done == thread->jobs.count) {
			pthread_cond_wait(&thread->submitted, &thread->lock);
			continue;
		}
		struct job *job = thread->jobs.items[thread->done];

		pthread_mutex_unlock(&thread->lock);
		job->run(job);
		pthread_mutex_lock(&thread->lock);
		thread->done++;
		pthread_cond_signal(&thread->finished);
	}
	pthread_mutex_unlock(&thread->lock);
	return NULL;
}

static void start(struct job_thread *thread, const char *name)
{
	thread->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	thread->submitted = thread->finished = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
	thread->started = !pthread_create(&thread->thread, NULL, work, thread);
	if (thread->started)
		pthread_setname_np(thread->thread, name);
}

void job_thread_submit(struct job_thread *thread, const char *name, struct job *job)
{
	if (!thread->started)
		start(thread, name);
	if (!thread->started)
		job->run(job);
	pthread_mutex_lock(&thread->lock);
	vector_push(&thread->jobs, job);
	thread->done += !thread->started;
	pthread_mutex_unlock(&thread->lock);
	pthread_cond_signal(&thread->submitted);
}

struct job *job_thread_oldest(struct job_thread *thread, uint64_t deadline)
{
	struct timespec until = clock_absolute_deadline(deadline);

	if (job_thread_is_empty(thread))
		return NULL;
	pthread_mutex_lock(&thread->lock);
	while (!thread->done && clock_now() < deadline)
		pthread_cond_clockwait(&thread->finished, &thread->lock, CLOCK_MONOTONIC, &until);
	struct job *job = thread->done ? thread->jobs.items[0] : NULL;

	pthread_mutex_unlock(&thread->lock);
	return job;
}

void job_thread_drop_oldest(struct job_thread *thread)
{
	pthread_mutex_lock(&thread->lock);
	vector_remove(&thread->jobs, 0);
	thread->done--;
	pthread_mutex_unlock(&thread->lock);
}

void job_thread_free(struct job_thread *thread, void (*discard)(struct job *job))
{
	if (thread->started) {
		pthread_mutex_lock(&thread->lock);
		thread->stopping = true;
		pthread_mutex_unlock(&thread->lock);
		pthread_cond_signal(&thread->submitted);
		pthread_join(thread->thread, NULL);
	}
	vector_for_each(job, &thread->jobs)
		discard(*job);
	vector_free(&thread->jobs);
	*thread = (struct job_thread){ 0 };
}
