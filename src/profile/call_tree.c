#include "profile/call_tree.h"

#include "profile/records.h"

static struct call_node make_node(const struct call_tree *tree, uint32_t parent, uint32_t function)
{
	const struct call_node *nodes = tree->nodes.items;
	struct call_node node = {
		.parent = parent,
		.function = function,
		.caller = nodes[parent].function,
		.depth = nodes[parent].depth + 1,
		.first_of_function = true,
		.first_of_call = true,
		.truncated = nodes[parent].truncated || function == TRUNCATED_FUNCTION,
	};

	for (uint32_t at = parent; at != ROOT_NODE; at = nodes[at].parent) {
		if (nodes[at].function != function)
			continue;
		node.first_of_function = false;
		node.first_of_call = nodes[at].caller != node.caller;
		if (!node.first_of_call || nodes[at].first_of_function)
			break;
	}
	return node;
}

static uint32_t child_of(struct call_tree *tree, uint32_t parent, uint32_t function)
{
	uint32_t node = tree_index_child(&tree->children, parent, function);

	if (node == tree->nodes.count)
		vector_push(&tree->nodes, make_node(tree, parent, function));
	return node;
}

uint32_t call_tree_child(struct call_tree *tree, uint32_t parent, uint32_t function)
{
	if (tree->nodes.items[parent].depth == DEEPEST_STACK)
		parent = child_of(tree, ROOT_NODE, TRUNCATED_FUNCTION);
	return child_of(tree, parent, function);
}

void call_tree_add_stack(struct call_tree *tree, uint32_t node)
{
	const struct call_node *leaf = &tree->nodes.items[node];

	vector_push(&tree->node_of_stack, node);
	vector_push(&tree->leaves,
		    (struct stack_leaf){ leaf->function, leaf->truncated, leaf->caller });
}

void call_tree_reset(struct call_tree *tree)
{
	call_tree_free(tree);
	tree->redone_stacks = 0;
	vector_push(&tree->nodes, (struct call_node){ .function = NO_ID, .caller = NO_ID });
	call_tree_add_stack(tree, ROOT_NODE);
}

void call_tree_free(struct call_tree *tree)
{
	vector_free(&tree->nodes);
	tree_index_free(&tree->children);
	vector_free(&tree->node_of_stack);
	vector_free(&tree->leaves);
}
