/* Turns a measure's old samples into sums for stretches of time. */
#pragma once

#include "profile/history/draft.h"

struct coarse_limits {
	size_t entries; /* only the threads and their stacks' roots alone can exceed it */
	size_t stacks;	/* it holds only in a draft that sweeps them */
};

/* Fills the log and the index of `measure` from those of `old`, with sums before the cut. */
void coarsen_measure(struct draft *draft, struct measure *old, struct measure *measure,
		     struct coarse_limits most);
