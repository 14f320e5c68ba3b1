/*
 * A test program measures itself with these, so that a test has true values from outside pitop.
 * The figures are appended to the file that $TRUTH_FILE names, which leaves the program's output
 * alone. tests/support/truth.h reads them.
 *
 * Everything is inlined, so that the time is the calling function's own.
 */
#pragma once

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "burn.h"

/* A stretch of one thread's work, in which it does not sleep. */
struct stretch {
	int64_t cpu_ns, on_cpu_ns, wall_ns; /* the clocks when it began */
	uint64_t ticks;
	uint64_t own_ticks; /* that went to SPIN_COUNTING() itself */
};

INLINED int64_t wall_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/* How long the thread has waited for a CPU, or 0 if the kernel keeps no such count. */
INLINED int64_t run_queue_ns(void)
{
	char text[96] = "";
	int fd = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
	const char *second_field = read(fd, text, sizeof(text) - 1) > 0 ? strchr(text, ' ') : NULL;

	close(fd);
	return second_field ? strtoll(second_field, NULL, 10) : 0;
}

/* A wall clock that stands still while the thread waits for a CPU. */
INLINED int64_t on_cpu_ns(void)
{
	for (int64_t waited = run_queue_ns();;) {
		int64_t now = wall_ns(), waited_since = run_queue_ns() - waited;

		if (!waited_since)
			return now - waited;
		waited += waited_since;
	}
}

/* A counter of wall time that is read by one instruction. */
#ifdef __x86_64__
#define CHEAP_TICKS() __builtin_ia32_rdtsc()
#else
#define CHEAP_TICKS()                                                 \
	({                                                            \
		uint64_t ticks;                                       \
		__asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks)); \
		ticks;                                                \
	})
#endif

INLINED void truth_print(const char *figure, const char *name, int64_t nanoseconds)
{
	int fd = open(getenv("TRUTH_FILE") ?: "/dev/null", O_WRONLY | O_APPEND | O_CLOEXEC);

	dprintf(fd, "%s %s %lld\n", figure, name, (long long)nanoseconds);
	close(fd);
}

INLINED struct stretch stretch_begin(void)
{
	struct stretch stretch = { .on_cpu_ns = on_cpu_ns() };

	stretch.cpu_ns = thread_cpu_ns();
	stretch.wall_ns = wall_ns();
	stretch.ticks = CHEAP_TICKS();
	return stretch;
}

/* Stretches with the same name are added up. */
INLINED void stretch_end(struct stretch began, const char *name)
{
	int64_t cpu = thread_cpu_ns() - began.cpu_ns, on_cpu = on_cpu_ns() - began.on_cpu_ns;
	double wall = (double)(wall_ns() - began.wall_ns);
	double own_share = (double)began.own_ticks / (double)(CHEAP_TICKS() - began.ticks + 1);

	truth_print("cpu", name, cpu);
	truth_print("on_cpu", name, on_cpu);
	truth_print("self", name, (int64_t)(own_share * wall));
}

/*
 * Spins for that much CPU time, in steps of a fraction of a microsecond, and adds the steps' ticks
 * to `own_ticks`. A step that took several times as long as the shortest was interrupted, and is
 * left out. As a macro, it gives its time to the very line that it is written on.
 */
#define SPIN_COUNTING(milliseconds, own_ticks)                                \
	for (int64_t end = thread_cpu_ns() + (milliseconds)*1000000LL, left;  \
	     (left = end - thread_cpu_ns()) > 0;) {                           \
		uint64_t before = CHEAP_TICKS(), shortest = UINT32_MAX;       \
                                                                              \
		for (int64_t steps = left / 4096 + 80; steps; steps--) {      \
			for (int turns = 256; turns; turns--)                 \
				__asm__ volatile("");                         \
			uint64_t step = CHEAP_TICKS() - before;               \
                                                                              \
			shortest = step < shortest ? step : shortest;         \
			(own_ticks) += step <= 8 * (shortest + 1) ? step : 0; \
			before += step;                                       \
		}                                                             \
	}

/* Like burn_ms(), as a stretch with that name. */
INLINED void stretch_burn_ms(const char *name, int milliseconds)
{
	struct stretch stretch = stretch_begin();

	SPIN_COUNTING(milliseconds, stretch.own_ticks);
	stretch_end(stretch, name);
}

INLINED int64_t timeval_ns(struct timeval time)
{
	return time.tv_sec * 1000000000LL + time.tv_usec * 1000LL;
}

/*
 * What the kernel has charged to this process and to the children that it has waited for. Call it
 * last of all, and in the first process only.
 */
INLINED void truth_print_usage(void)
{
	struct rusage own, children;

	getrusage(RUSAGE_SELF, &own);
	getrusage(RUSAGE_CHILDREN, &children);
	truth_print("user", "process", timeval_ns(own.ru_utime) + timeval_ns(children.ru_utime));
	truth_print("system", "process", timeval_ns(own.ru_stime) + timeval_ns(children.ru_stime));
}
