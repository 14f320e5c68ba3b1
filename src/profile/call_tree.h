/*
 * The stacks of a profile, by function instead of by address: stacks that differ only in where
 * inside their functions they were are one node here. Node 0 is the root above all stacks, and
 * a parent's id is always below its children's. frames.c builds it, and may renumber its nodes with
 * any revision of the profile.
 */
#pragma once

#include "base/tree_index.h"

#define ROOT_NODE 0

struct call_node {
	uint32_t parent;
	uint32_t function, caller; /* the root has NO_ID for a function */
	uint16_t depth;		   /* the root's is 0 */
	/* Under recursion, these let a sample count once for a function, and once for a call. */
	bool first_of_function : 1; /* no ancestor has the same function */
	bool first_of_call : 1;	    /* no ancestor has the same function and caller */
	bool truncated : 1;	    /* the stack's root is [truncated] */
};

/* What every query asks of a stack's node, kept apart so that it stays in the cache. */
struct stack_leaf {
	uint32_t function : 31;
	uint32_t truncated : 1;
	uint32_t caller;
};

struct call_tree {
	VECTOR(struct call_node) nodes;
	struct tree_index children; /* by function */
	id_vector node_of_stack;
	VECTOR(struct stack_leaf) leaves; /* by stack */
	size_t redone_stacks; /* were given other nodes, because a frame got a new name */
};

/*
 * The node for a call of the function from the parent, which is added if it is new. Past
 * DEEPEST_STACK the path starts again from [truncated].
 */
uint32_t call_tree_child(struct call_tree *tree, uint32_t parent, uint32_t function);

/* Gives the next stack its node. */
void call_tree_add_stack(struct call_tree *tree, uint32_t node);

/* Leaves the tree with the empty stack alone. Also prepares a zeroed tree. */
void call_tree_reset(struct call_tree *tree);

void call_tree_free(struct call_tree *tree);
