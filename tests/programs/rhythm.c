/*
 * Loops with a round period, which a sampler must not fall in step with.
 *
 *   rhythm spin PERIOD_US ROUNDS      first() and second() take a quarter of each period of CPU
 *                                     time, and third() the other half
 *   rhythm tick PERIOD_US ROUNDS      first() works for 500 us at each tick of the wall clock
 *   rhythm fault FIRST SECOND ROUNDS  first() makes so many page faults, and then second()
 */
#include <sys/mman.h>

#include "truth.h"

#define PAGE 4096
#define PAGES 8192
#define WORK_NS 500000

static volatile char *memory;
static size_t next_page;

/* Until the thread's CPU clock reads `until_ns`, and then for so many page faults. */
INLINED void work(int64_t until_ns, long faults)
{
	while (until_ns && thread_cpu_ns() < until_ns)
		for (int turns = 4000; turns; turns--)
			__asm__ volatile("");
	for (; faults; faults--) {
		memory[next_page * PAGE] = 1;
		next_page = (next_page + 1) % PAGES;
		if (!next_page)
			madvise((void *)memory, (size_t)PAGES * PAGE, MADV_DONTNEED);
	}
}

static SEPARATE void first(int64_t until_ns, long faults)
{
	work(until_ns, faults);
}

static SEPARATE void second(int64_t until_ns, long faults)
{
	work(until_ns, faults);
}

static SEPARATE void third(int64_t until_ns)
{
	work(until_ns, 0);
}

static void sleep_until(int64_t time_ns)
{
	struct timespec until = { time_ns / 1000000000, time_ns % 1000000000 };

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

static void spin(int64_t period_ns, long rounds)
{
	for (int64_t start = thread_cpu_ns(); rounds; rounds--, start += period_ns) {
		first(start + period_ns / 4, 0);
		second(start + period_ns / 2, 0);
		third(start + period_ns);
	}
}

static void tick(int64_t period_ns, long rounds)
{
	for (int64_t start = wall_ns(); rounds; rounds--) {
		struct stretch stretch = stretch_begin();

		first(thread_cpu_ns() + WORK_NS, 0);
		stretch_end(stretch, "first");
		start += ((wall_ns() - start) / period_ns + 1) * period_ns;
		sleep_until(start);
	}
}

int main(int count, char **arguments)
{
	if (count < 4)
		return 2;
	long length = strtol(arguments[2], NULL, 10),
	     rounds = strtol(arguments[count - 1], NULL, 10);

	memory = mmap(NULL, (size_t)PAGES * PAGE, PROT_READ | PROT_WRITE,
		      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		return 1;
	/* It fails only in a kernel that has no huge pages anyway. */
	madvise((void *)memory, (size_t)PAGES * PAGE, MADV_NOHUGEPAGE);
	if (!strcmp(arguments[1], "spin"))
		spin(length * 1000, rounds);
	if (!strcmp(arguments[1], "tick"))
		tick(length * 1000, rounds);
	for (; !strcmp(arguments[1], "fault") && rounds; rounds--) {
		first(0, length);
		second(0, strtol(arguments[3], NULL, 10));
	}
	return 0;
}
