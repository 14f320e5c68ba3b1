/*
 * Finds, by their parent and frame, the stacks that a live profile's recorder does not know: those
 * that it has forgotten, and those that coarsening has made. So the profile has each only once.
 * Most stacks come right after their parent, and only the others are hashed.
 */
#pragma once

#include "profile/profile.h"

typedef VECTOR(struct stack) stack_vector;

static inline uint64_t stack_number(struct stack stack)
{
	return map64_pair(stack.parent,
			  (uint32_t)stack.frame << 2 | stack.allocates << 1 | stack.is_dispatch);
}

/* Its id, or NO_ID. */
static inline uint32_t stack_index_find(const struct map64 *index, const stack_vector *stacks,
					struct stack stack)
{
	size_t next = (size_t)stack.parent + 1;

	if (next < stacks->count && stack_number(stacks->items[next]) == stack_number(stack))
		return next;
	return map64_get(index, stack_number(stack));
}

/* Makes stack_index_find() faster, if it comes a little later. */
static inline void stack_index_prefetch(const struct map64 *index, const stack_vector *stacks,
					struct stack stack)
{
	memory_prefetch(&stacks->items[stack.parent + 1]);
	map64_prefetch(index, stack_number(stack));
}

/* Takes in the stacks from `first` to the last. */
void stack_index_add(struct map64 *index, const stack_vector *stacks, size_t first);

/* Removes the stacks from `first` on, from both. */
void stack_index_cut(struct map64 *index, stack_vector *stacks, size_t first);
