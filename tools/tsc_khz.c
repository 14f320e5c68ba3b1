/*
 * Prints the frequency of the time stamp counter in kHz, or nothing where there is no such
 * counter. An emulated guest reads the host's, and on a busy host can measure it several times
 * too low, which makes the guest's clock race.
 */
#include <stdint.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#ifdef __x86_64__

#define TRIES 100

struct reading {
	uint64_t ticks;
	double milliseconds;
};

/* The try that was least disturbed. */
static struct reading read_both_clocks(void)
{
	struct reading best = { 0 };
	uint64_t shortest = UINT64_MAX;

	for (int i = 0; i < TRIES; i++) {
		struct timespec now;
		uint64_t before = __builtin_ia32_rdtsc();

		clock_gettime(CLOCK_MONOTONIC, &now);
		uint64_t taken = __builtin_ia32_rdtsc() - before;

		if (taken < shortest) {
			shortest = taken;
			best = (struct reading){ before, now.tv_sec * 1e3 + now.tv_nsec / 1e6 };
		}
	}
	return best;
}

#endif

int main(void)
{
#ifdef __x86_64__
	struct reading start = read_both_clocks();

	usleep(50000);
	struct reading end = read_both_clocks();

	printf("%.0f\n", (end.ticks - start.ticks) / (end.milliseconds - start.milliseconds));
#endif
	return 0;
}
