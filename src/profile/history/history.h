/*
 * Keeps a live profile within a budget. Old time gets coarser, its rarest stacks fold into their
 * callers, and it forgets on which CPU a thread ran; every thread's total stays exact.
 */
#pragma once

#include "profile/profile.h"

/* About how many bytes the profile takes. */
size_t history_size(const struct profile *profile);

/* Whether what cannot be folded has filled its half of the budget, which then no longer holds. */
bool history_has_too_many_names(const struct profile *profile, size_t budget);

/* Returns whether it had to act. All ids of stacks and nodes, and all tallies, are void then. */
bool history_keep_within(struct profile *profile, size_t budget);
