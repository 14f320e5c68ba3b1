/*
 * Runs until it is ended, or its parent is. The thread "front" spends its time in shared_leaf(),
 * three parts from often() and one from seldom(); "back" does a third as much in back_work().
 */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>

#include "burn.h"

static sem_t front_turn, back_turn;

SEPARATE static void shared_leaf(int milliseconds)
{
	burn_ms(milliseconds);
}

SEPARATE static void often(void)
{
	shared_leaf(27);
}

SEPARATE static void seldom(void)
{
	shared_leaf(9);
}

SEPARATE static void back_work(void)
{
	burn_ms(12);
}

SEPARATE static void *run_back(void *name)
{
	pthread_setname_np(pthread_self(), name);
	while (!sem_wait(&back_turn)) {
		back_work();
		sem_post(&front_turn);
	}
	return NULL;
}

SEPARATE static void *run_front(void *name)
{
	pthread_setname_np(pthread_self(), name);
	do {
		often();
		seldom();
		sem_post(&back_turn);
	} while (!sem_wait(&front_turn));
	return NULL;
}

int main(void)
{
	pthread_t front, back;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	sem_init(&front_turn, 0, 0);
	sem_init(&back_turn, 0, 0);
	pthread_create(&back, NULL, run_back, "back");
	pthread_create(&front, NULL, run_front, "front");
	puts("ready");
	fflush(stdout);
	return pthread_join(front, NULL);
}
