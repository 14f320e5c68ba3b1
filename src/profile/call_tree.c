#include "profile/call_tree.h"

#include "profile/records.h"

/* Those further up are shared by so many stacks that they are in the cache as a rule. */
#define FETCHED_ANCESTORS 8

static inline void enter_step(struct call_tree *tree, uint32_t node, uint32_t function)
{
	uint16_t *innermost = &tree->innermost.items[function];

	vector_push(&tree->path, (struct path_step){ node, function, *innermost });
	*innermost = tree->path.count - 1;
}

/* Leaves the steps of all nodes after this one. */
static inline void leave_steps(struct call_tree *tree, uint32_t node)
{
	const struct path_step *last = vector_last(&tree->path);

	for (; last->node > node; last--)
		tree->innermost.items[last->function] = last->outer;
	tree->path.count = last - tree->path.items + 1;
}

/* Only the steps that differ are redone. Most nodes are the child of the one before them. */
static void lead_path_to(struct call_tree *tree, uint32_t id)
{
	const struct call *calls = tree->calls.items;

	for (leave_steps(tree, id); vector_last(&tree->path)->node != id; leave_steps(tree, id)) {
		struct call_node node = tree->nodes.items[id];

		for (uint32_t call = node.call; call != NO_CALL; call = calls[call].outer)
			vector_push(&tree->climb, (struct path_step){ id, calls[call].function });
		id = node.parent;
	}
	while (tree->climb.count) {
		struct path_step step = tree->climb.items[--tree->climb.count];

		enter_step(tree, step.node, step.function);
	}
}

/* Lengthens the path by a function of the next node, and returns its call. */
static uint32_t enter_call(struct call_tree *tree, uint32_t outer, uint32_t function)
{
	const struct path_step *path = tree->path.items;
	uint32_t caller = vector_last(&tree->path)->function;

	vector_extend(&tree->innermost, (size_t)function + 1, 0);
	uint32_t same = tree->innermost.items[function];
	bool first_of_function = !same;

	while (same && path[same - 1].function != caller)
		same = path[same].outer;
	uint32_t id = map64_intern(
		&tree->call_ids, map64_pair(outer, function << 2 | first_of_function << 1 | !same),
		tree->calls.count);

	if (id == tree->calls.count) {
		struct call around = tree->calls.items[outer];

		vector_push(&tree->calls,
			    (struct call){ function, outer, around.outermost ?: id,
					   around.depth + 1, first_of_function, !same });
	}
	enter_step(tree, tree->nodes.count, function);
	return id;
}

void call_tree_add(struct call_tree *tree, uint32_t parent, const uint32_t *functions, size_t count)
{
	struct call_node node = { parent, NO_CALL,
				  parent == ROOT_NODE ? functions[0] == TRUNCATED_FUNCTION :
							tree->nodes.items[parent].truncated };

	lead_path_to(tree, parent);
	if (tree->path.count - 1 + count > DEEPEST_STACK) {
		leave_steps(tree, ROOT_NODE);
		node = (struct call_node){ ROOT_NODE, enter_call(tree, NO_CALL, TRUNCATED_FUNCTION),
					   true };
	}
	for (size_t i = 0; i < count; i++)
		node.call = enter_call(tree, node.call, functions[i]);
	vector_push(&tree->nodes, node);
}

void call_tree_add_copy(struct call_tree *tree, struct call_node node)
{
	node.unsampled = false;
	vector_push(&tree->nodes, node);
}

/* It climbs from all of them in step, so that the waits for memory overlap. */
void call_tree_prefetch(const struct call_tree *tree, uint32_t *parents, size_t count)
{
	const struct call_node *nodes = tree->nodes.items;

	for (int step = 0; step < FETCHED_ANCESTORS; step++) {
		for (size_t i = 0; i < count; i++)
			memory_prefetch(&nodes[parents[i]]);
		for (size_t i = 0; i < count; i++)
			parents[i] = nodes[parents[i]].parent;
	}
}

void call_tree_forget_stacks(struct call_tree *tree, size_t first)
{
	if (first >= tree->nodes.count)
		return;
	tree->nodes.count = first;
	leave_steps(tree, first - 1);
}

void call_tree_leave_path(struct call_tree *tree)
{
	leave_steps(tree, ROOT_NODE);
}

struct call_tree call_tree_with_calls_of(const struct call_tree *other)
{
	struct call_tree tree = { .call_ids = map64_copy(&other->call_ids) };

	vector_append(&tree.calls, other->calls.items, other->calls.count);
	vector_append(&tree.path, other->path.items, 1);
	vector_extend(&tree.innermost, other->innermost.count, 0);
	return tree;
}

size_t call_tree_size(const struct call_tree *tree)
{
	return tree->nodes.count * sizeof(struct call_node) +
	       tree->calls.count * sizeof(struct call) + map64_size(&tree->call_ids);
}

void call_tree_reset(struct call_tree *tree)
{
	call_tree_free(tree);
	vector_push(&tree->nodes, (struct call_node){ ROOT_NODE, NO_CALL });
	vector_push(&tree->calls, (struct call){ .function = NO_ID });
	vector_push(&tree->path, (struct path_step){ ROOT_NODE, NO_ID });
}

void call_tree_free(struct call_tree *tree)
{
	vector_free(&tree->nodes);
	vector_free(&tree->calls);
	map64_free(&tree->call_ids);
	vector_free(&tree->path);
	vector_free(&tree->climb);
	vector_free(&tree->innermost);
}
