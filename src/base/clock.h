/*
 * Time, in nanoseconds. Everything that pitop samples is on the kernel's own CLOCK_MONOTONIC, which
 * stamps the records of perf, of the module and of input devices. A time namespace shifts the clock
 * that a process reads, but not those stamps, so clock_now() takes the shift off again.
 */
#pragma once

#include <time.h>

#include "base/common.h"

#define NS_PER_US 1000ULL
#define NS_PER_MS 1000000ULL
#define NS_PER_SECOND 1000000000ULL

#define TIME_NEVER UINT64_MAX

static inline uint64_t clock_nanoseconds(struct timespec time)
{
	return (uint64_t)time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

static inline bool clock_is_same(struct timespec one, struct timespec other)
{
	return one.tv_sec == other.tv_sec && one.tv_nsec == other.tv_nsec;
}

static inline uint64_t clock_read(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return clock_nanoseconds(now);
}

/* What pitop's time namespace adds to CLOCK_MONOTONIC, modulo 2^64; as a rule 0. */
extern uint64_t clock_namespace_offset;

static inline uint64_t clock_now(void)
{
	return clock_read(CLOCK_MONOTONIC) - clock_namespace_offset;
}

/* A time of clock_now() as an absolute deadline, for a call that waits on CLOCK_MONOTONIC. */
struct timespec clock_absolute_deadline(uint64_t time);

static inline double clock_seconds(uint64_t nanoseconds)
{
	return (double)nanoseconds / NS_PER_SECOND;
}

/* Reads a number of seconds, such as "1.5" or "2s", of up to about thirty years. */
bool clock_parse_seconds(const char *text, uint64_t *nanoseconds);

/* A timeout for poll() that ends no earlier than the deadline. */
static inline int clock_timeout_ms(uint64_t deadline)
{
	uint64_t now = clock_now();

	if (deadline == TIME_NEVER)
		return -1;
	return deadline <= now ? 0 : (int)MIN((deadline - now) / NS_PER_MS + 1, 3600000);
}
