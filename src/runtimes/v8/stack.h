/* Finds V8's frames in a sample's stack. */
#pragma once

#include "runtimes/runtime.h"
#include "runtimes/v8/build.h"
#include "runtimes/v8/frames.h"

/* V8's binary in one process. */
struct v8_image {
	const struct binary *binary;
	struct v8_build build;
};

/* `address` is the binary's own. */
static inline bool v8_image_has_builtin(const struct v8_image *image, const struct binary *binary,
					uint64_t address)
{
	return binary == image->binary && address >= image->build.builtins_start &&
	       address < image->build.builtins_end;
}

/* What the sample holds of one of its native frames in V8's code. `captured` may be NULL. */
struct v8_frame v8_stack_frame(const struct runtime_sample *sample, const struct captured *captured,
			       const struct stack_frame *native);
