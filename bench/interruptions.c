/*
 * Reads the clock in a loop, and prints what share of its time was taken from it, in per cent.
 * Unlike a real program's run time, this does not depend on the speed that the processor has today.
 */
#include <stdio.h>

#include "base/clock.h"

#define DURATION (2 * NS_PER_SECOND)
/* Shorter gaps are the loop itself. Longer ones are other tasks, or a virtual machine's host. */
#define SHORTEST_GAP 400
#define LONGEST_GAP (200 * NS_PER_US)

int main(void)
{
	/* As much stack in use as a typical program has. */
	volatile char stack[4096] = { 0 };
	uint64_t start = clock_now(), last = start, taken = 0;

	while (last < start + DURATION) {
		uint64_t now = clock_now(), gap = now - last;

		taken += gap >= SHORTEST_GAP && gap < LONGEST_GAP ? gap : 0;
		last = now;
	}
	printf("%f\n", 100.0 * (double)taken / DURATION + stack[0]);
	return 0;
}
