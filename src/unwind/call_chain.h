/* A stack that was followed when it was sampled, by frame pointers or the processor's records. */
#pragma once

#include "unwind/unwinder.h"

/*
 * Finds the places of an executing address and the return addresses after it. The stack ends before
 * the first that is in no code, and is complete only if a binary's table shows its root.
 */
void call_chain_resolve(struct address_space *space, const uint64_t *addresses, size_t count,
			struct unwound_stack *result);
