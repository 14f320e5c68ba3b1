#include "profile/stack_index.h"

void stack_index_add(struct map64 *index, const stack_vector *stacks, size_t first)
{
	for (size_t id = MAX(first, EMPTY_STACK + 1); id < stacks->count; id++) {
		if (id + 2 * LOOK_AHEAD < stacks->count)
			map64_prefetch(index, stack_number(stacks->items[id + 2 * LOOK_AHEAD]));
		if (stacks->items[id].parent + 1 != id)
			map64_intern(index, stack_number(stacks->items[id]), id);
	}
}

void stack_index_cut(struct map64 *index, stack_vector *stacks, size_t first)
{
	for (; stacks->count > first; stacks->count--)
		map64_remove(index, stack_number(*vector_last(stacks)));
}
