/*
 * The stacks of a profile as tables show them: by function, where a stack goes by frames. Each
 * stack has one node, under its own id, and a parent's id is always below its children's. A node
 * has all the functions of its frame, as a chain of calls that it shares with other nodes. So a
 * stack takes eight bytes here, however much is inlined.
 *
 * Stacks that differ only in where inside their functions they were have different nodes.
 * tree_growth.c builds the tree, and may change any node with a revision of the profile.
 */
#pragma once

#include "base/map64.h"
#include "base/vector.h"

#define ROOT_NODE 0
/* The root's. Its function is NO_ID. */
#define NO_CALL 0

/* A function of a frame. Its id is above that of `outer`. */
struct call {
	uint32_t function;
	uint32_t outer;	    /* the call that it is inlined into, or NO_CALL */
	uint32_t outermost; /* of those; or itself */
	uint8_t depth;	    /* within the frame, from 1 */
	/* Under recursion, these let a sample count once for a function, and once for a call. */
	bool first_of_function; /* nothing further out on the stack has the same function */
	bool first_of_call;	/* nothing further out has the same function and caller */
};

/*
 * The last function of a stack, or from call_tree_caller() one further out. A stack whose end is
 * hidden has a copy of what is left.
 */
struct call_node {
	uint32_t parent; /* the node that ends before the frame */
	uint32_t call : 30;
	uint32_t truncated : 1; /* the stack's root is [truncated] */
	uint32_t unsampled : 1; /* the stack is the function [unsampled] alone */
};

/* A function on the way from the root to the node that was last added. */
struct path_step {
	uint32_t node, function;
	uint32_t outer; /* the depth of the next step outwards that has the same function, or 0 */
};

struct call_tree {
	VECTOR(struct call_node) nodes; /* by stack */
	VECTOR(struct call) calls;

	/* These are for adding nodes. */
	struct map64 call_ids;
	VECTOR(struct path_step) path;	/* by depth */
	VECTOR(struct path_step) climb; /* scratch */
	VECTOR(uint16_t) innermost;	/* by function: its greatest depth on that path, or 0 */
};

static inline bool call_node_is_root(struct call_node node)
{
	return node.call == NO_CALL;
}

static inline uint32_t call_tree_function(const struct call_tree *tree, struct call_node node)
{
	return tree->calls.items[node.call].function;
}

/* The root is its own caller. */
static inline struct call_node call_tree_caller(const struct call_tree *tree, struct call_node node)
{
	node.call = tree->calls.items[node.call].outer;
	return node.call == NO_CALL ? tree->nodes.items[node.parent] : node;
}

/* The function of call_tree_caller(), with no branch, since none could be predicted. */
static inline uint32_t call_tree_calling_function(const struct call_tree *tree,
						  struct call_node node)
{
	uint32_t outer = tree->calls.items[node.call].outer;
	uint32_t before = tree->nodes.items[node.parent].call;

	return tree->calls.items[outer | (before & -(uint32_t)(outer == NO_CALL))].function;
}

/* Goes through a node's function and all its callers. */
// NOLINTBEGIN(bugprone-macro-parentheses): node is a declaration
#define call_tree_for_each_outwards(node, tree, first)                  \
	for (struct call_node node = (first); !call_node_is_root(node); \
	     node = call_tree_caller(tree, node))
// NOLINTEND(bugprone-macro-parentheses)

/*
 * Gives the next stack a node with these functions, of which the outermost is first. Past
 * DEEPEST_STACK its path starts again from [truncated].
 */
void call_tree_add(struct call_tree *tree, uint32_t parent, const uint32_t *functions,
		   size_t count);

/* Gives it a copy of one instead. */
void call_tree_add_copy(struct call_tree *tree, struct call_node node);

/* Fetches what call_tree_add() will read for these parents, which it uses up. */
void call_tree_prefetch(const struct call_tree *tree, uint32_t *parents, size_t count);

/* The stacks from `first` on lose their nodes. */
void call_tree_forget_stacks(struct call_tree *tree, size_t first);

/* Must come before its nodes are renumbered. */
void call_tree_leave_path(struct call_tree *tree);

/* A tree with the same calls under the same ids, and as yet no node, not even the root. */
struct call_tree call_tree_with_calls_of(const struct call_tree *other);

/* In bytes. */
size_t call_tree_size(const struct call_tree *tree);

/* Leaves the tree with the empty stack alone. Also prepares a zeroed tree. */
void call_tree_reset(struct call_tree *tree);

void call_tree_free(struct call_tree *tree);
