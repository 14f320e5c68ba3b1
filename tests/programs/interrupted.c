/*
 * Two threads on one CPU. While the main one is in spin(), which makes no system call, the other
 * naps 200 times: each nap ends in a timer's interrupt, which falls on spin(). Then the main thread
 * wakes the other 100 times, from wake_other(). It prints how often spin() lost the CPU.
 */
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "burn.h"

#define NAPS 200
#define WAKES 100

static atomic_bool has_napped;
static int gate;

static void *nap_and_wait(void *unused)
{
	for (int i = 0; i < NAPS; i++)
		usleep(1000);
	has_napped = 1;
	for (int i = 0; i < WAKES; i++)
		syscall(SYS_futex, &gate, FUTEX_WAIT_PRIVATE, 0, NULL);
	return unused;
}

static SEPARATE void spin(void)
{
	while (!has_napped)
		continue;
}

static SEPARATE void wake_other(void)
{
	for (long woken = 0; woken < WAKES; sched_yield())
		woken += syscall(SYS_futex, &gate, FUTEX_WAKE_PRIVATE, 1);
}

static long preemptions(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nivcsw;
}

int main(void)
{
	pthread_t other;
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	if (sched_setaffinity(0, sizeof(one), &one) ||
	    pthread_create(&other, NULL, nap_and_wait, NULL))
		return 1;
	long before = preemptions();

	spin();
	long preempted = preemptions() - before;

	wake_other();
	printf("%ld\n", preempted);
	return pthread_join(other, NULL);
}
