#include "profile/call_tree.h"

#include "profile/records.h"

#define CLIMBS_AT_ONCE 32

static uint32_t child_of(struct call_tree *tree, uint32_t parent, uint32_t function)
{
	uint32_t node = tree_index_child(&tree->children, parent, function);
	struct call_node above = tree->nodes.items[parent];

	if (node == tree->nodes.count)
		vector_push(&tree->nodes,
			    (struct call_node){
				    .parent = parent,
				    .function = function,
				    .caller = above.function,
				    .depth = above.depth + 1,
				    .truncated = above.truncated || function == TRUNCATED_FUNCTION,
			    });
	return node;
}

uint32_t call_tree_child(struct call_tree *tree, uint32_t parent, uint32_t function)
{
	if (tree->nodes.items[parent].depth == DEEPEST_STACK)
		parent = child_of(tree, ROOT_NODE, TRUNCATED_FUNCTION);
	return child_of(tree, parent, function);
}

void call_tree_add_stack(struct call_tree *tree, uint32_t node, bool is_unsampled)
{
	const struct call_node *leaf = &tree->nodes.items[node];
	size_t byte = tree->leaves.count / STACK_KINDS_PER_BYTE;
	unsigned int shift = tree->leaves.count % STACK_KINDS_PER_BYTE * STACK_KIND_BITS;
	enum stack_kind kind = leaf->truncated ? STACK_TRUNCATED :
			       is_unsampled    ? STACK_UNSAMPLED :
						 STACK_WHOLE;

	vector_extend(&tree->kinds, byte + 1, 0);
	tree->kinds.items[byte] &= (1U << shift) - 1;
	tree->kinds.items[byte] |= kind << shift;
	vector_push(&tree->leaves, (struct stack_leaf){ node, leaf->function, leaf->truncated,
							kind == STACK_UNSAMPLED, leaf->caller });
}

/* `at` is the nearest ancestor with the same function, or the root. */
static void mark_node(const struct call_node *nodes, struct call_node *node, uint32_t at)
{
	node->first_of_function = at == ROOT_NODE;
	node->first_of_call = true;
	for (; at != ROOT_NODE; at = nodes[at].parent) {
		if (nodes[at].function != node->function)
			continue;
		node->first_of_call = nodes[at].caller != node->caller;
		if (!node->first_of_call || nodes[at].first_of_function)
			break;
	}
}

/* They climb in step and without branches, so that their waits for memory overlap. */
static void mark_nodes(const struct call_node *nodes, struct call_node *group, size_t count)
{
	uint32_t at[CLIMBS_AT_ONCE];

	for (size_t i = 0; i < count; i++)
		at[i] = group[i].parent;
	for (uint32_t moved = 1; moved;) {
		moved = 0;
		for (size_t i = 0; i < count; i++) {
			uint32_t goes_on = -(uint32_t)(nodes[at[i]].function != group[i].function);
			uint32_t step = (at[i] - nodes[at[i]].parent) & goes_on;

			at[i] -= step;
			moved |= step;
		}
	}
	for (size_t i = 0; i < count; i++)
		mark_node(nodes, &group[i], at[i]);
}

void call_tree_mark_recursion(struct call_tree *tree)
{
	while (tree->marked < tree->nodes.count) {
		size_t count = MIN(tree->nodes.count - tree->marked, CLIMBS_AT_ONCE);

		mark_nodes(tree->nodes.items, tree->nodes.items + tree->marked, count);
		tree->marked += count;
	}
}

void call_tree_reset(struct call_tree *tree)
{
	call_tree_free(tree);
	tree->redone_stacks = 0;
	tree->marked = ROOT_NODE + 1;
	vector_push(&tree->nodes, (struct call_node){ .function = NO_ID, .caller = NO_ID });
	call_tree_add_stack(tree, ROOT_NODE, false);
}

void call_tree_free(struct call_tree *tree)
{
	vector_free(&tree->nodes);
	tree_index_free(&tree->children);
	vector_free(&tree->leaves);
	vector_free(&tree->kinds);
}
