#include "profile/history/stack_sweep.h"

/* By old id: 1 for each stack that is in use, or is the caller of one. */
static uint32_t *mark(const struct profile *profile)
{
	uint32_t *marks = memory_new_array(uint32_t, profile->stacks.count);

	vector_for_each(stack, &profile->own_stacks)
		marks[*stack] = 1;
	vector_for_each(measure, &profile->measures)
		vector_for_each(key, &measure->log.keys)
			marks[key->stack] = 1;
	for (size_t id = profile->stacks.count; id-- > EMPTY_STACK + 1;)
		marks[profile->stacks.items[id].parent] |= marks[id];
	marks[EMPTY_STACK] = EMPTY_STACK;
	return marks;
}

/* Turns the marks into the new ids. No stack gets a higher one, so they can move in place. */
static void move_stacks(struct profile *profile, uint32_t *ids)
{
	struct tree_index index = { 0 };

	for (size_t id = EMPTY_STACK + 1; id < profile->stacks.count; id++) {
		struct stack_record stack = profile->stacks.items[id];

		if (!ids[id])
			continue;
		stack.parent = ids[stack.parent];
		ids[id] = tree_index_child(&index, stack.parent, stack.frame);
		profile->stacks.items[ids[id]] = stack;
	}
	profile->stacks.count = tree_index_next(&index);
	tree_index_free(&index);
}

void stack_sweep(struct profile *profile)
{
	call_tree_reset(&profile->tree);
	AUTO_FREE uint32_t *ids = mark(profile);

	move_stacks(profile, ids);
	vector_for_each(stack, &profile->own_stacks)
		*stack = ids[*stack];
	vector_for_each(measure, &profile->measures)
		sample_log_renumber_stacks(&measure->log, ids);
}
