#include "profile/history/stack_sweep.h"

#include "profile/store.h"

/* Marks are by old id. Returns how many are set, but for the empty stack's. */
static size_t mark_callers(const struct draft *draft, uint32_t *marks)
{
	size_t count = 0;

	for (size_t id = draft->stacks.count; id-- > EMPTY_STACK + 1;) {
		marks[draft->stacks.items[id].parent] |= marks[id];
		count += marks[id];
	}
	return count;
}

static void mark_samples(const struct sample_log *log, uint32_t *marks)
{
	vector_for_each(key, &log->keys)
		marks[key->stack] = 1;
}

static void mark_waits(const struct wait_log *log, uint32_t *marks)
{
	vector_for_each(key, &log->keys)
		marks[key->stack] = marks[key->waker_stack] = 1;
}

static size_t affordable(size_t keys, size_t stacks, size_t most_stacks)
{
	return stacks > most_stacks ? keys * most_stacks / stacks : SIZE_MAX;
}

size_t stack_sweep_affordable_keys(const struct draft *draft, const struct sample_log *log,
				   size_t most_stacks)
{
	AUTO_FREE uint32_t *marks = memory_new_array(uint32_t, draft->stacks.count);

	mark_samples(log, marks);
	return affordable(log->keys.count, mark_callers(draft, marks), most_stacks);
}

size_t stack_sweep_affordable_waits(const struct draft *draft, size_t most_stacks)
{
	AUTO_FREE uint32_t *marks = memory_new_array(uint32_t, draft->stacks.count);

	mark_waits(&draft->old->waits, marks);
	return affordable(draft->old->waits.keys.count, mark_callers(draft, marks), most_stacks);
}

/* 1 for each stack that is in use, or is the caller of one. The caller frees it. */
static uint32_t *mark(const struct draft *draft)
{
	uint32_t *marks = memory_new_array(uint32_t, draft->stacks.count);

	vector_for_each(stack, &draft->old->own_stacks)
		marks[*stack] = 1;
	vector_for_each(measure, &draft->parts->measures)
		mark_samples(&measure->log, marks);
	mark_waits(&draft->parts->waits, marks);
	mark_callers(draft, marks);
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
