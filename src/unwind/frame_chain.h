/*
 * Continues a stack beyond its copy, by the frame pointers that the sample's source has followed:
 * from Go's system stack or a signal's own stack, or past the copy's end. It goes only through
 * code whose table shows that it keeps a frame pointer.
 */
#pragma once

#include "unwind/frame_state.h"
#include "unwind/unwinder.h"

/*
 * `frame` is that of the last of the result's frames. `sampled_pointer` is the frame pointer as the
 * sample had it. Adds nothing unless the chain agrees with the frames that were unwound.
 */
void frame_chain_follow(struct address_space *space, uint64_t sampled_pointer,
			const struct frame_state *frame, struct unwound_stack *result);
