/* Frame pointers skip the caller of a function that has no frame. In Go, the code tells it. */
#pragma once

#include "unwind/unwinder.h"

/*
 * The result ends in a function without a frame, and `outer` is its caller's caller. Adds the one
 * between them, or returns false. If that one has several such calls, its place is its entry.
 */
bool go_caller_add(struct stack_frame outer, bool changes_stacks, struct unwound_stack *result);
