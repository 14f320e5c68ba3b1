/*
 * From frames to functions. Where the compiler inlined calls, one frame stands for a chain of
 * functions. The call tree, and so every table, has a node for each of them unless they are folded.
 */
#pragma once

#include "profile/profile.h"

/* Where a function of a frame was: executing, or calling the next one in. Line 0 is unknown. */
struct inline_frame {
	uint32_t function, file, line;
};

/* Innermost first. The last is the function whose machine code holds the address. */
struct inline_chain {
	size_t count;
	struct inline_frame frames[DEEPEST_INLINING + 1];
};

/* While inlined functions are folded, the chain has only its last frame. */
void frames_chain(const struct profile *profile, uint32_t frame, struct inline_chain *chain);

/* Charges inlined functions to those that hold them, or stops doing so. Renumbers the nodes. */
void frames_fold_inlines(struct profile *profile, bool fold);
