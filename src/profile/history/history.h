/*
 * Keeps a live profile within a budget. Old time gets coarser, its rarest stacks get
 * shorter, and it forgets on which CPU a thread ran; every thread's total stays exact.
 */
#pragma once

#include "profile/profile.h"

/* About how many bytes the profile takes. */
size_t history_size(const struct profile *profile);

/*
 * For profile_apply(). Starts a coarsening if one is due. None may be under way.
 * If its thread cannot start, the next batch tries again.
 */
void history_keep_within(struct profile *profile, size_t budget);

/* Waits for one that is under way. Then all ids of stacks, and all tallies, are void. */
void history_finish_coarsening(struct profile *profile);
