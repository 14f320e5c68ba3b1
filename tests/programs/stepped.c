/*
 * A short run through stubs, the lazy binder, the vDSO, clone and the code around exit, for a test
 * that steps through it. It stops itself where the stepping is to begin.
 */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "burn.h"

static void *does_nothing(void *nothing)
{
	return nothing;
}

SEPARATE static int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

int main(int argc, char **argv)
{
	int numbers[] = { 3, argc, 2 };
	struct timespec now;
	pthread_t thread;
	char text[32];

	raise(SIGSTOP);
	qsort(numbers, 3, sizeof(*numbers), compare);
	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	snprintf(text, sizeof(text), "%d %.8s", numbers[0], argv[0]);
	return pthread_create(&thread, NULL, does_nothing, NULL) || !*text;
}
