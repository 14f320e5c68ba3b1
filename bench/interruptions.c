/*
 * Reads the clock in a loop, and prints what share of its time was taken from it, in per cent.
 * Unlike a real program's run time, this does not depend on the speed that the processor has today.
 */
#include <stdio.h>

#include "base/clock.h"
#include "base/sort.h"

/* Long enough for a profiler's rounds. The median leaves out the bursts of a busy host. */
#define SLICE (200 * NS_PER_MS)
#define SLICES 3
/* Shorter gaps are the loop itself. Longer ones are other tasks, or a virtual machine's host. */
#define SHORTEST_GAP 400
#define LONGEST_GAP (200 * NS_PER_US)

static uint64_t taken_in_a_slice(void)
{
	uint64_t start = clock_now(), last = start, taken = 0;

	while (last < start + SLICE) {
		uint64_t now = clock_now(), gap = now - last;

		taken += gap >= SHORTEST_GAP && gap < LONGEST_GAP ? gap : 0;
		last = now;
	}
	return taken;
}

int main(void)
{
	/* As much stack in use as a typical program has. */
	volatile char stack[4096] = { 0 };
	uint64_t taken[SLICES];

	array_for_each(slice, taken)
		*slice = taken_in_a_slice();
	sort_by_leading_key(taken, SLICES, sizeof(*taken));
	uint64_t median = taken[SLICES / 2];

	printf("%f\n", 100.0 * (double)median / SLICE + stack[0]);
	return 0;
}
