/* A thread that does slow jobs for the collector, in order. It starts with its first job. */
#pragma once

#include <pthread.h>

#include "base/vector.h"

/* Embed it in what the job works on. Only the thread touches that, from submitting to finishing. */
struct job {
	void (*run)(struct job *job);
};

/* A zeroed one is ready. These functions are for one thread. */
struct job_thread {
	bool started, stopping;
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t submitted, finished;
	VECTOR(struct job *) jobs; /* that have not been taken back */
	size_t done;		   /* so many of them, from the first */
};

/* Where no thread can be had, the job is done before this returns. */
void job_thread_submit(struct job_thread *thread, const char *name, struct job *job);

/* The oldest job, if it is finished by the deadline; else NULL. It stays until it is dropped. */
struct job *job_thread_oldest(struct job_thread *thread, uint64_t deadline);
void job_thread_drop_oldest(struct job_thread *thread);

static inline bool job_thread_is_empty(const struct job_thread *thread)
{
	return !thread->jobs.count;
}

/* Waits for the job at hand and skips the others, and hands each to `discard`. */
void job_thread_free(struct job_thread *thread, void (*discard)(struct job *job));
