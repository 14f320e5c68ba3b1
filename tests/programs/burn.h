/* Spends a set amount of the thread's CPU time, so that true shares hold on a busy machine. */
#pragma once

#include <stdint.h>
#include <time.h>

/* A function that stays a function of its own, under its own name. */
#ifdef __clang__
#define SEPARATE __attribute__((noinline))
#else
#define SEPARATE __attribute__((noipa))
#endif

#define INLINED static inline __attribute__((always_inline))

INLINED int64_t thread_cpu_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/* The time goes to the calling function itself: reading the clock is a system call, so is rare. */
INLINED void burn_ms(int milliseconds)
{
	int64_t end = thread_cpu_ns() + milliseconds * 1000000LL;

	for (int64_t left; (left = end - thread_cpu_ns()) > 0;)
		for (int64_t turns = left / 8 + 20000; turns; turns--)
			__asm__ volatile("");
}
