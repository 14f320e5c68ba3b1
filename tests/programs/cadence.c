/*
 * Works to the beat of the wall clock until it has used so much CPU time, and measures how long
 * each function was executing. Usage: cadence spin|sleep PERIOD_US CPU_MS
 *
 * The first quarter of each period goes to first(), and the second to second(). The rest goes to
 * third(), or is slept.
 */
#include <sys/prctl.h>

#include "truth.h"

/* Between two readings of the clock, anything longer means that the thread was off its CPU. */
#define LONGEST_STEP_NS 15000
#define CHECKING_PERIOD_NS 50000000

INLINED int64_t spin_until(int64_t end)
{
	int64_t executing = 0;

	for (int64_t before = wall_ns(); before < end;) {
		for (int turns = 400; turns; turns--)
			__asm__ volatile("");
		int64_t step = wall_ns() - before;

		executing += step < LONGEST_STEP_NS ? step : 0;
		before += step;
	}
	return executing;
}

SEPARATE static int64_t first(int64_t end)
{
	return spin_until(end);
}

SEPARATE static int64_t second(int64_t end)
{
	return spin_until(end);
}

SEPARATE static int64_t third(int64_t end)
{
	return spin_until(end);
}

static void print_time(const char *name, int64_t nanoseconds)
{
	truth_print("cpu", name, nanoseconds);
	truth_print("on_cpu", name, nanoseconds);
	truth_print("self", name, nanoseconds);
}

int main(int argc, char **argv)
{
	if (argc != 4)
		return 2;
	int64_t period = strtoll(argv[2], NULL, 10) * 1000, times[3] = { 0 };
	int64_t wanted = strtoll(argv[3], NULL, 10) * 1000000, checked = 0;
	int sleeps = !strcmp(argv[1], "sleep");

	prctl(PR_SET_TIMERSLACK, 1, 0, 0, 0);
	for (int64_t beat = wall_ns();; beat += period) {
		struct timespec next = { (beat + period) / 1000000000,
					 (beat + period) % 1000000000 };

		times[0] += first(beat + period / 4);
		times[1] += second(beat + period / 2);
		if (sleeps)
			clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL);
		else
			times[2] += third(beat + period);
		/* Beats that were missed are left out. */
		beat += (wall_ns() - beat - period) / period * period;
		if (beat < checked + CHECKING_PERIOD_NS)
			continue;
		if (thread_cpu_ns() >= wanted)
			break;
		checked = beat;
	}
	print_time("first", times[0]);
	print_time("second", times[1]);
	print_time("third", times[2]);
	truth_print_usage();
	return 0;
}
