/*
 * From frames to functions. Where the compiler inlined calls, one frame stands for a chain of
 * functions. The call tree, and so every table, has each of them unless they are folded.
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

/* Whether tables leave out the stack's last frame. They never leave out a root. */
bool frames_is_hidden(const struct profile *profile, struct stack stack);

struct shown_end {
	uint32_t stack;
	uint32_t hidden_calls; /* at the start of the chain of its last frame */
};

/*
 * The stack without what is hidden at its end: dispatch, and in an allocation's stack the
 * allocator. The last function that is left counts as the executing one.
 */
struct shown_end frames_shown_end(const struct profile *profile, uint32_t stack);

/* Whether a frame of the function is hidden in some stack. */
bool frames_hide_function(const struct profile *profile, uint32_t function);
