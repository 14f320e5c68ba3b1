/*
 * Follows a sampled stack to its root. It reads only its arguments and the binaries, so a
 * captured stack can be unwound at any later time.
 */
#pragma once

#include "unwind/generated_code.h"

#define UNWIND_MAX_FRAMES 8192

/* A site of a binary; a caller's is inside its call instruction. */
struct code_place {
	struct binary *binary;
	uint32_t site;
};

struct unwound_stack {
	size_t count; /* 0 if the executing address is in no mapping */
	bool complete;
	bool has_left_copy;  /* frame pointers led on beyond it */
	size_t wanted_bytes; /* the copy that the next frame needs, if this one was too short; or 0
			      */
	struct code_place frames[UNWIND_MAX_FRAMES]; /* the executing one first */
};

/*
 * With an empty copy, this finds the executing place alone. `generated` is NULL where the code of
 * the process's JIT compiler cannot be read.
 */
void unwind_stack(struct address_space *space, struct generated_code *generated,
		  const struct registers *registers, struct stack_copy stack,
		  struct unwound_stack *result);
