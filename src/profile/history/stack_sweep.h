/* The stacks of a draft. Both steps renumber them. */
#pragma once

#include "profile/history/draft.h"

/* What tells a stack from the others of its parent. */
static inline uint32_t stack_step(struct stack stack)
{
	return (uint32_t)stack.frame << 2 | stack.allocates << 1 | stack.is_dispatch;
}

/*
 * Gives the draft one of each of the old stacks, which a recorder may have forgotten and defined
 * again, and fills in `joined`.
 */
void stack_join(struct draft *draft);

/*
 * Frees `joined`, and the stacks that nothing refers to. Returns an old id of each that is left,
 * but for the last ones, which the draft has added.
 */
id_vector stack_sweep(struct draft *draft);
