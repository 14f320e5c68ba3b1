#include "profile/history/stack_sweep.h"

#include "profile/store.h"

/* By old id: 1 for each stack that is in use, or is the caller of one. */
static uint32_t *mark(const struct profile *profile)
{
	uint32_t *marks = memory_new_array(uint32_t, profile->stacks.count);

	vector_for_each(stack, &profile->own_stacks)
		marks[*stack] = 1;
	vector_for_each(measure, &profile->measures)
		vector_for_each(key, &measure->log.keys)
			marks[key->stack] = 1;
	vector_for_each(key, &profile->waits.keys)
		marks[key->stack] = marks[key->waker_stack] = 1;
	for (size_t id = profile->stacks.count; id-- > EMPTY_STACK + 1;)
		marks[profile->stacks.items[id].parent] |= marks[id];
	marks[EMPTY_STACK] = EMPTY_STACK;
	return marks;
}

static bool are_equal(struct stack a, struct stack b)
{
	return a.parent == b.parent && stack_step(a) == stack_step(b);
}

/* Equal stacks have one node in the call tree, so only the further stacks of a node are hashed. */
void stack_join(struct draft *draft)
{
	const struct profile *old = draft->old;
	const struct stack_leaf *leaves = old->tree.leaves.items;
	size_t count = old->stacks.count;
	typeof(draft->parts->stacks) *joined = &draft->parts->stacks;
	AUTO_FREE uint32_t *first_of_node = memory_new_array(uint32_t, old->tree.nodes.count);
	AUTO_MAP64 struct map64 further = { 0 };

	vector_extend(&draft->joined, count, 0);
	vector_reserve(joined, old->stacks.count);
	vector_extend(joined, 1, 0);
	uint32_t *ids = draft->joined.items;

	for (size_t id = EMPTY_STACK + 1; id < count; id++) {
		struct stack stack = old->stacks.items[id];
		uint32_t *first = &first_of_node[leaves[id].node];

		if (id + 2 * LOOK_AHEAD < count) {
			memory_prefetch(&ids[old->stacks.items[id + 2 * LOOK_AHEAD].parent]);
			memory_prefetch(&first_of_node[leaves[id + 2 * LOOK_AHEAD].node]);
			memory_prefetch(
				&joined->items[first_of_node[leaves[id + LOOK_AHEAD].node]]);
		}
		stack.parent = ids[stack.parent];
		if (!*first)
			ids[id] = *first = joined->count;
		else if (are_equal(joined->items[*first], stack))
			ids[id] = *first;
		else
			ids[id] =
				map64_intern(&further, map64_pair(stack.parent, stack_step(stack)),
					     joined->count);
		if (ids[id] == joined->count)
			vector_push(joined, stack);
	}
	vector_reserve(&draft->parts->own_stacks, old->own_stacks.count);
	vector_for_each(stack, &old->own_stacks)
		vector_push(&draft->parts->own_stacks, ids[*stack]);
}

/* Turns the marks into the new ids. No stack gets a higher one, so they can move in place. */
static void pack_stacks(struct profile *profile, uint32_t *ids)
{
	struct stack *stacks = profile->stacks.items;
	size_t kept = EMPTY_STACK + 1;

	for (size_t id = kept; id < profile->stacks.count; id++) {
		if (!ids[id])
			continue;
		stacks[kept] = stacks[id];
		stacks[kept].parent = ids[stacks[kept].parent];
		ids[id] = kept++;
	}
	profile->stacks.count = kept;
}

id_vector stack_sweep(struct draft *draft)
{
	struct profile *profile = draft->parts;
	id_vector kept = { 0 };
	AUTO_FREE uint32_t *ids = mark(profile);

	pack_stacks(profile, ids);
	vector_for_each(stack, &profile->own_stacks)
		*stack = ids[*stack];
	vector_for_each(measure, &profile->measures)
		sample_log_renumber_stacks(&measure->log, ids);
	wait_log_renumber_stacks(&profile->waits, ids);
	vector_extend(&kept, profile->stacks.count, 0);
	for (size_t old = EMPTY_STACK + 1; old < draft->joined.count; old++)
		if (ids[draft->joined.items[old]])
			kept.items[ids[draft->joined.items[old]]] = old;
	while (kept.count > EMPTY_STACK + 1 && *vector_last(&kept) == EMPTY_STACK)
		kept.count--;
	vector_free(&draft->joined);
	return kept;
}
