/*
 * Recordings of version 0.1.0 have no function [unsampled]. They hold the kernel's count of the
 * target's CPU time as the series gpp/cpu_time, from which this finds what no sample stands for.
 */
#pragma once

#include "profile/profile.h"

/* In nanoseconds, over the part of the interval in which it was counted. */
struct unsampled {
	uint64_t counted, missing;
};

/* All zero for any measure but CPU time, and without that series. The log must be settled. */
struct unsampled unsampled_in(const struct profile *profile, const struct measure *measure,
			      struct interval interval);
