/*
 * Tells the unwinder how to leave a frame of V8's code, which has no tables. V8 keeps a frame
 * pointer wherever it makes a call, so only the executing frame is ever in doubt.
 */
#pragma once

#include "runtimes/v8/stack.h"

/* Set `codes` and the reader of `generated` in a zeroed one, and call v8_callers_init(). */
struct v8_callers {
	struct generated_code generated;
	struct frame_walker walker;
	struct address_space *space;
	const struct v8_image *image;
	struct v8_codes *codes;
	struct unwind_rule framed;
	struct unwind_rule frameless; /* the return address is on top of the stack */
};

void v8_callers_init(struct v8_callers *callers, struct address_space *space,
		     const struct v8_image *image);
