#include "profile/history/stack_sweep.h"

#include "profile/store.h"

/* By old id: 1 for each stack that is in use, or is the caller of one. The caller frees it. */
static uint32_t *mark(const struct draft *draft)
{
	uint32_t *marks = memory_new_array(uint32_t, draft->stacks.count);

	vector_for_each(stack, &draft->old->own_stacks)
		marks[*stack] = 1;
	vector_for_each(measure, &draft->parts->measures)
		vector_for_each(key, &measure->log.keys)
			marks[key->stack] = 1;
	vector_for_each(key, &draft->parts->waits.keys)
		marks[key->stack] = marks[key->waker_stack] = 1;
	for (size_t id = draft->stacks.count; id-- > EMPTY_STACK + 1;)
		marks[draft->stacks.items[id].parent] |= marks[id];
	marks[EMPTY_STACK] = 1;
	return marks;
}

/* Turns the marks into the new ids. A node's parent is among its stack's callers. */
static void copy_marked(struct draft *draft, const struct call_node *nodes, uint32_t *ids)
{
	struct profile *parts = draft->parts;

	/* They can grow to the old size without moving, which would take many milliseconds. */
	vector_reserve(&parts->stacks, draft->stacks.capacity);
	vector_reserve(&parts->tree.nodes, draft->stacks.capacity);
	for (size_t id = EMPTY_STACK; id < draft->stacks.count; id++) {
		struct stack stack = draft->stacks.items[id];
		struct call_node node = nodes[id];

		if (!ids[id])
			continue;
		ids[id] = parts->stacks.count;
		stack.parent = ids[stack.parent];
		node.parent = ids[node.parent];
		vector_push(&parts->stacks, stack);
		vector_push(&parts->tree.nodes, node);
	}
}

static void copy_names(const struct profile *old, struct profile *parts)
{
	vector_append(&parts->names, old->names.items, old->names.count);
	vector_for_each(name, &parts->names)
		name->first_stack = parts->stacks.count;
	for (size_t id = parts->stacks.count; id-- > EMPTY_STACK + 1;)
		parts->names.items[parts->stacks.items[id].frame].first_stack = id;
}

void stack_sweep(struct draft *draft, const struct call_node *nodes)
{
	struct profile *parts = draft->parts;
	AUTO_FREE uint32_t *ids = mark(draft);

	map64_free(draft->stack_index);
	call_tree_leave_path(&parts->tree);
	copy_marked(draft, nodes, ids);
	vector_for_each(stack, &draft->old->own_stacks)
		vector_push(&parts->own_stacks, ids[*stack]);
	vector_for_each(measure, &parts->measures)
		sample_log_renumber_stacks(&measure->log, ids);
	wait_log_renumber_stacks(&parts->waits, ids);
	copy_names(draft->old, parts);
	stack_index_add(draft->stack_index, &parts->stacks, EMPTY_STACK);
}
