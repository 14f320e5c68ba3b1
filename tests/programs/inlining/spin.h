/* Like burn.h, as a macro: the time goes to the very line that it is written on. */
#pragma once

#include "../burn.h"

#define SPIN(milliseconds)                                                   \
	for (int64_t end = thread_cpu_ns() + (milliseconds)*1000000LL, left; \
	     (left = end - thread_cpu_ns()) > 0;)                            \
		for (int64_t turns = left / 8 + 20000; turns; turns--)       \
	__asm__ volatile("")

void from_other_file(void);
