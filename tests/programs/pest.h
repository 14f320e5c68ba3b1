/*
 * For programs that check their own system calls while they are traced.
 *
 * The "pest" sends a signal that is ignored, which the kernel drops for an untraced process and
 * which wakes and stops a traced one. That makes certain what a sample's stop does only by chance.
 */
#pragma once

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "burn.h"

#define check(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))

struct test_case {
	const char *name;
	void (*run)(void);
};

static inline _Noreturn void fail(const char *what, int line)
{
	fprintf(stderr, "line %d: not %s (%m)\n", line, what);
	exit(1);
}

static inline int64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

/* It pesters the calling process for as long as that lives, and holds the files that are open. */
static inline void start_pest(int period_us)
{
	pid_t victim = getpid();

	if (fork())
		return;
	while (getppid() == victim && !kill(victim, SIGWINCH))
		usleep(period_us);
	_exit(0);
}

/* Returns the exit status. The list ends with an empty case. */
static inline int run_case(const struct test_case *cases, const char *name)
{
	for (; name && cases->name; cases++) {
		if (!strcmp(name, cases->name)) {
			cases->run();
			return 0;
		}
	}
	return 2;
}
