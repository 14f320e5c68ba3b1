/* Turns a measure's old samples into sums for stretches of time. */
#pragma once

#include "profile/profile.h"

/* Keeps the timeline up to the cut. Call it first, while the call tree is whole. */
void coarsen_keep_shape(struct profile *profile, struct measure *measure, uint64_t cut);

/*
 * Leaves about `most_entries` sums before `cut`, which is the border of a slice of the timeline.
 * There are more only where the threads and their stacks' roots alone are more.
 */
void coarsen_measure(struct profile *profile, struct measure *measure, uint64_t cut,
		     size_t most_entries);
