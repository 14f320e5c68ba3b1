/*
 * CPU time that the kernel counted for the target and that no sample stands for: threads that end
 * within one period, switches between threads, and for an ordinary user time in the kernel.
 */
#pragma once

#include "profile/profile.h"

/* In nanoseconds, over the part of the interval in which it was counted. */
struct unsampled {
	uint64_t counted, missing;
};

/* All zero for any measure but CPU time, and for the whole system. The log must be settled. */
struct unsampled unsampled_in(const struct profile *profile, const struct measure *measure,
			      struct interval interval);

/* Whether it is more than the last part of each thread's period accounts for as a rule. */
bool unsampled_matters(struct unsampled unsampled);
