/*
 * Runs on stacks that are deep and all in memory. Usage: tall KB THREADS MS [wait]
 *
 * Each thread goes through frames of 4 kB until it is KB deep, and then spends MS of CPU time in
 * spin_at_bottom(). With "wait" it sleeps that long in sleep_at_bottom() instead, 200 ms at a time.
 */
#include <pthread.h>

#include "truth.h"

#define FRAME_KB 4
#define MOST_THREADS 64
#define SLEEP_MS 200

static int depth_kb, milliseconds, sleeps;

SEPARATE static void spin_at_bottom(void)
{
	stretch_burn_ms("spin_at_bottom", milliseconds);
}

SEPARATE static void sleep_at_bottom(void)
{
	int64_t start = wall_ns();

	for (int slept = 0; slept < milliseconds; slept += SLEEP_MS)
		usleep(SLEEP_MS * 1000);
	int64_t wall = wall_ns() - start;

	/* The truth is the range between these two. The wall time also has waits for a CPU. */
	truth_print("cpu", "sleep_at_bottom", milliseconds * 1000000LL);
	truth_print("on_cpu", "sleep_at_bottom", wall);
}

SEPARATE static void descend(int kb)
{
	char room[FRAME_KB << 10];

	memset(room, kb, sizeof(room));
	if (kb > FRAME_KB)
		descend(kb - FRAME_KB);
	else if (sleeps)
		sleep_at_bottom();
	else
		spin_at_bottom();
	__asm__ volatile("" : : "r"(room) : "memory");
}

SEPARATE static void *top(void *nothing)
{
	descend(depth_kb);
	__asm__ volatile("");
	return nothing;
}

int main(int count, char **arguments)
{
	pthread_t threads[MOST_THREADS];
	long others = count > 3 ? strtol(arguments[2], NULL, 10) - 1 : -1;

	if (others < 0 || others > MOST_THREADS)
		return 2;
	depth_kb = (int)strtol(arguments[1], NULL, 10);
	milliseconds = (int)strtol(arguments[3], NULL, 10);
	sleeps = count > 4;
	for (long i = 0; i < others; i++)
		if (pthread_create(&threads[i], NULL, top, NULL))
			return 1;
	top(NULL);
	for (long i = 0; i < others; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
