/* Threads that crowd one CPU, while a timer's signal keeps calling a handler that does nothing. */
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/time.h>

#include "burn.h"

#define RIVALS 3

SEPARATE static void handler(int signal)
{
	(void)signal;
}

SEPARATE static void *work(void *argument)
{
	burn_ms(300);
	return argument;
}

int main(void)
{
	pthread_t rivals[RIVALS];
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
	signal(SIGALRM, handler);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 4000 }, { 0, 4000 } }, NULL);
	for (int i = 0; i < RIVALS; i++)
		pthread_create(&rivals[i], NULL, work, NULL);
	work(NULL);
	for (int i = 0; i < RIVALS; i++)
		pthread_join(rivals[i], NULL);
	return 0;
}
