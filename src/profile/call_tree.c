#include "profile/call_tree.h"

#include "profile/records.h"

/* Those further up are shared by so many stacks that they are in the cache as a rule. */
#define FETCHED_ANCESTORS 12

uint32_t call_tree_descend(struct call_tree *tree, uint32_t node, const uint32_t *functions,
			   size_t count)
{
	struct call_node at = tree->nodes.items[node];

	for (size_t i = 0; i < count;) {
		bool is_too_deep = at.depth == DEEPEST_STACK;
		uint32_t function = is_too_deep ? TRUNCATED_FUNCTION : functions[i++];

		if (is_too_deep)
			at = tree->nodes.items[node = ROOT_NODE];
		bool is_truncated =
			node == ROOT_NODE ? function == TRUNCATED_FUNCTION : at.truncated;

		at = (struct call_node){ node, function, at.function, at.depth + 1,
					 .truncated = is_truncated };
		node = tree_index_child(&tree->children, node, function);
		if (node == tree->nodes.count)
			vector_push(&tree->nodes, at);
	}
	return node;
}

/* It climbs from the ends of all walks in step, so that the waits for memory overlap. */
void call_tree_prefetch(const struct call_tree *tree, struct tree_walk *walks, size_t count)
{
	const struct call_node *nodes = tree->nodes.items;

	for (size_t i = 0; i < count; i++)
		memory_prefetch(&nodes[walks[i].node]);
	tree_index_walk(&tree->children, walks, count);
	for (int step = 0; step < FETCHED_ANCESTORS; step++) {
		for (size_t i = 0; i < count; i++) {
			walks[i].node = nodes[walks[i].node].parent;
			memory_prefetch(&nodes[walks[i].node]);
		}
	}
}

static inline void add_leaf(struct call_tree *tree, struct stack_leaf leaf)
{
	size_t byte = tree->leaves.count / STACK_KINDS_PER_BYTE;
	unsigned int shift = tree->leaves.count % STACK_KINDS_PER_BYTE * STACK_KIND_BITS;
	enum stack_kind kind = leaf.truncated ? STACK_TRUNCATED :
			       leaf.unsampled ? STACK_UNSAMPLED :
						STACK_WHOLE;

	tree->kinds.count = byte + !!shift;
	if (!shift)
		vector_push(&tree->kinds, 0);
	tree->kinds.items[byte] = (tree->kinds.items[byte] & ((1U << shift) - 1)) | kind << shift;
	vector_push(&tree->leaves, leaf);
}

void call_tree_add_stack(struct call_tree *tree, uint32_t node, bool is_unsampled)
{
	const struct call_node *last = &tree->nodes.items[node];

	add_leaf(tree, (struct stack_leaf){ node, last->function, last->truncated,
					    is_unsampled && !last->truncated, last->caller });
}

static inline void enter_step(struct call_tree *tree)
{
	struct path_step *step = &tree->path.items[tree->path.count];

	step->outer = tree->innermost.items[step->function];
	tree->innermost.items[step->function] = tree->path.count++;
}

static inline void leave_steps(struct call_tree *tree, size_t depth)
{
	while (tree->path.count > depth) {
		struct path_step step = tree->path.items[--tree->path.count];

		tree->innermost.items[step.function] = step.outer;
	}
}

/* Only the steps that differ are redone. Most nodes are the child of the one before them. */
static void lead_path_to(struct call_tree *tree, uint32_t node, size_t depth)
{
	const struct call_node *nodes = tree->nodes.items;
	struct path_step *path = tree->path.items;

	leave_steps(tree, depth + 1);
	for (size_t at = depth; at >= tree->path.count || path[at].node != node; at--) {
		leave_steps(tree, at);
		path[at] = (struct path_step){ node, nodes[node].function };
		node = nodes[node].parent;
	}
	while (tree->path.count <= depth)
		enter_step(tree);
}

static void mark_node(struct call_tree *tree, uint32_t id)
{
	struct call_node *node = &tree->nodes.items[id];

	vector_reserve(&tree->path, node->depth + 1U);
	vector_extend(&tree->innermost, (size_t)node->function + 1, 0);
	lead_path_to(tree, node->parent, node->depth - 1);
	struct path_step *path = tree->path.items;
	uint32_t outer = tree->innermost.items[node->function];

	node->first_of_function = !outer;
	while (outer && path[outer - 1].function != node->caller)
		outer = path[outer].outer;
	node->first_of_call = !outer;
	path[node->depth] = (struct path_step){ id, node->function };
	enter_step(tree);
}

void call_tree_mark_recursion(struct call_tree *tree)
{
	for (; tree->marked < tree->nodes.count; tree->marked++)
		mark_node(tree, tree->marked);
}

void call_tree_forget_stacks(struct call_tree *tree, size_t first)
{
	if (first >= tree->leaves.count)
		return;
	tree->redone_stacks += tree->leaves.count - first;
	tree->leaves.count = first;
	if (tree->redone_stacks > first)
		call_tree_reset(tree);
}

/* The leaves still have their old nodes. */
static void copy_leaves(struct call_tree *tree, const struct call_tree *old,
			const id_vector *stacks)
{
	const struct stack_leaf *leaves = old->leaves.items;

	for (size_t stack = EMPTY_STACK + 1; stack < stacks->count; stack++) {
		memory_prefetch(
			&leaves[stacks->items[MIN(stack + 2 * LOOK_AHEAD, stacks->count - 1)]]);
		add_leaf(tree, leaves[stacks->items[stack]]);
	}
}

/* By old node: 1 if it is above one of the tree's leaves, or is one. The caller frees it. */
static uint32_t *mark_nodes(const struct call_tree *tree, const struct call_tree *old)
{
	uint32_t *marks = memory_new_array(uint32_t, old->nodes.count);

	vector_for_each(leaf, &tree->leaves)
		marks[leaf->node] = 1;
	for (size_t id = old->nodes.count; id-- > ROOT_NODE + 1;)
		if (marks[id])
			marks[old->nodes.items[id].parent] = 1;
	marks[ROOT_NODE] = ROOT_NODE;
	return marks;
}

static void index_children(struct call_tree *tree)
{
	const struct call_node *nodes = tree->nodes.items;

	for (size_t id = ROOT_NODE + 1; id < tree->nodes.count; id++) {
		size_t near = MIN(id + LOOK_AHEAD, tree->nodes.count - 1);

		if (nodes[near].parent + 1 != near)
			tree_index_prefetch(&tree->children, nodes[near].parent,
					    nodes[near].function);
		tree_index_child(&tree->children, nodes[id].parent, nodes[id].function);
	}
}

void call_tree_reserve_like(struct call_tree *tree, const struct call_tree *other)
{
	vector_reserve(&tree->nodes, other->nodes.count);
	vector_reserve(&tree->leaves, other->leaves.count);
	tree_index_reserve_like(&tree->children, &other->children);
}

struct call_tree call_tree_of_stacks(const struct call_tree *old, const id_vector *stacks)
{
	struct call_tree tree = { 0 };

	call_tree_reset(&tree);
	call_tree_reserve_like(&tree, old);
	copy_leaves(&tree, old, stacks);
	AUTO_FREE uint32_t *ids = mark_nodes(&tree, old);

	for (size_t id = ROOT_NODE + 1; id < old->nodes.count; id++) {
		if (!ids[id])
			continue;
		ids[id] = tree.nodes.count;
		vector_push(&tree.nodes, old->nodes.items[id]);
		vector_last(&tree.nodes)->parent = ids[old->nodes.items[id].parent];
	}
	tree.marked = tree.nodes.count;
	vector_extend(&tree.innermost, old->innermost.count, 0);
	vector_for_each(leaf, &tree.leaves)
		leaf->node = ids[leaf->node];
	index_children(&tree);
	return tree;
}

size_t call_tree_size(const struct call_tree *tree)
{
	return tree->nodes.count * sizeof(struct call_node) +
	       tree->leaves.count * sizeof(struct stack_leaf) + tree_index_size(&tree->children);
}

void call_tree_reset(struct call_tree *tree)
{
	call_tree_free(tree);
	tree->redone_stacks = 0;
	tree->marked = ROOT_NODE + 1;
	vector_push(&tree->nodes, (struct call_node){ .function = NO_ID, .caller = NO_ID });
	vector_push(&tree->path, (struct path_step){ ROOT_NODE, NO_ID });
	call_tree_add_stack(tree, ROOT_NODE, false);
}

void call_tree_free(struct call_tree *tree)
{
	vector_free(&tree->nodes);
	tree_index_free(&tree->children);
	vector_free(&tree->leaves);
	vector_free(&tree->kinds);
	vector_free(&tree->path);
	vector_free(&tree->innermost);
}
