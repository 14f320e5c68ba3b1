/* The time of SPIN() goes to the very line that it is written on. */
#pragma once

#include "../truth.h"

/* Of the whole program, whose spins all count towards it. */
extern struct stretch whole_run;

/* The plain loop is short enough for a screen to show it together with the calls around it. */
#ifdef TIMED
#define SPIN(milliseconds) SPIN_COUNTING(milliseconds, whole_run.own_ticks)
#else
#define SPIN(milliseconds)                                                   \
	for (int64_t end = thread_cpu_ns() + (milliseconds)*1000000LL, left; \
	     (left = end - thread_cpu_ns()) > 0;)                            \
		for (int64_t turns = left / 8 + 20000; turns; turns--)       \
	__asm__ volatile("")
#endif

void from_other_file(void);
