/*
 * Starts 400 threads and prints "ready". At SIGUSR1 the first and the last of them each use 150 ms
 * in work(), and each of the 400 makes 10 getppid calls.
 */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "truth.h"

#define THREADS 400
#define CALLS 10
#define WORK_MS 150
#define STACK_SIZE (256 * 1024)

static pthread_barrier_t start;

SEPARATE static void work(const char *name)
{
	stretch_burn_ms(name, WORK_MS);
}

static void *run(void *name)
{
	if (name)
		pthread_setname_np(pthread_self(), name);
	pthread_barrier_wait(&start);
	for (int i = 0; i < CALLS; i++)
		getppid();
	if (name)
		work(name);
	return NULL;
}

int main(void)
{
	pthread_t threads[THREADS];
	pthread_attr_t small;
	sigset_t signals;
	int signal;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	pthread_barrier_init(&start, NULL, THREADS + 1);
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, STACK_SIZE);
	for (int i = 0; i < THREADS; i++)
		if (pthread_create(&threads[i], &small, run,
				   i == 0	    ? "first" :
				   i == THREADS - 1 ? "last" :
						      NULL))
			return 1;
	puts("ready");
	fflush(stdout);
	sigwait(&signals, &signal);
	pthread_barrier_wait(&start);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	truth_print_usage();
	return 0;
}
