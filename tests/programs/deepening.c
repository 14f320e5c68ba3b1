/*
 * Uses 200 ms on a shallow stack, and then 2 s in two threads under 48 frames of 1 kB: more than
 * the first copy of a stack holds, and less than the largest.
 */
#include <pthread.h>

#include "truth.h"

SEPARATE static void descend(int depth)
{
	volatile char room[1000];

	room[0] = 0;
	if (depth)
		descend(depth - 1);
	else
		stretch_burn_ms("deep", 1000);
	room[sizeof(room) - 1] = room[0];
}

SEPARATE static void *go_deep(void *nothing)
{
	descend(47);
	return nothing;
}

int main(void)
{
	pthread_t thread;

	stretch_burn_ms("shallow", 200);
	if (pthread_create(&thread, NULL, go_deep, NULL))
		return 1;
	go_deep(NULL);
	pthread_join(thread, NULL);
	truth_print_usage();
	return 0;
}
