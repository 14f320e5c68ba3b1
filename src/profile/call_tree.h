/*
 * The stacks of a profile, by function instead of by address: stacks that differ only in where
 * inside their functions they were are one node here. Node 0 is the root above all stacks, and
 * a parent's id is always below its children's. tree_growth.c builds it, and may renumber its
 * nodes with any revision of the profile.
 */
#pragma once

#include <limits.h>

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

/* A stack's node, with what every query asks of it, so that one read of memory will do. */
struct stack_leaf {
	uint32_t node;
	uint32_t function : 30;
	uint32_t truncated : 1;
	uint32_t unsampled : 1;
	uint32_t caller; /* or NO_ID */
};

enum stack_kind {
	STACK_WHOLE,
	STACK_TRUNCATED,
	STACK_UNSAMPLED, /* the function [unsampled] alone */
};

#define STACK_KIND_BITS 2
#define STACK_KINDS_PER_BYTE (CHAR_BIT / STACK_KIND_BITS)

/* A step of the way from the root to the node that was last marked. */
struct path_step {
	uint32_t node, function;
	uint32_t outer; /* the depth of the next step outwards that has the same function, or 0 */
};

struct call_tree {
	VECTOR(struct call_node) nodes;
	struct tree_index children;	  /* by function */
	VECTOR(struct stack_leaf) leaves; /* by stack */
	VECTOR(uint8_t) kinds; /* by stack, packed so that they stay in the cache as samples come */
	size_t marked;	       /* the nodes before this one have their `first_of` flags */
	size_t redone_stacks;  /* were given other nodes, because a frame got a new name */
	VECTOR(struct path_step) path; /* by depth */
	VECTOR(uint16_t) innermost;    /* by function: its greatest depth on that path, or 0 */
};

/*
 * The node at the end of a walk along functions. Nodes that are new are added on the way. Past
 * DEEPEST_STACK the path starts again from [truncated].
 */
uint32_t call_tree_descend(struct call_tree *tree, uint32_t node, const uint32_t *functions,
			   size_t count);

/*
 * Fetches what call_tree_descend() and call_tree_mark_recursion() will read for up to
 * TREE_WALKS_AT_ONCE walks, which it uses up.
 */
void call_tree_prefetch(const struct call_tree *tree, struct tree_walk *walks, size_t count);

/* Sets the `first_of` flags of the nodes that were added. */
void call_tree_mark_recursion(struct call_tree *tree);

/* Gives the next stack its node. */
void call_tree_add_stack(struct call_tree *tree, uint32_t node, bool is_unsampled);

static inline enum stack_kind call_tree_stack_kind(const struct call_tree *tree, uint32_t stack)
{
	unsigned int shift = stack % STACK_KINDS_PER_BYTE * STACK_KIND_BITS;

	return tree->kinds.items[stack / STACK_KINDS_PER_BYTE] >> shift &
	       ((1U << STACK_KIND_BITS) - 1);
}

static inline void call_tree_prefetch_kind(const struct call_tree *tree, uint32_t stack)
{
	memory_prefetch(&tree->kinds.items[stack / STACK_KINDS_PER_BYTE]);
}

/*
 * The stacks from `first` on lose their nodes. If they are few, those nodes stay, without samples.
 * For many it costs little more to start afresh, so all stacks lose theirs.
 */
void call_tree_forget_stacks(struct call_tree *tree, size_t first);

/* Makes room for as much as the other has. A large tree takes many milliseconds to move. */
void call_tree_reserve_like(struct call_tree *tree, const struct call_tree *other);

/*
 * A tree of only these stacks, numbered in the order given, of which the first is the empty one.
 * This is several times faster than growing it, and it can grow to the old size without moving.
 */
struct call_tree call_tree_of_stacks(const struct call_tree *old, const id_vector *stacks);

/* In bytes. */
size_t call_tree_size(const struct call_tree *tree);

/* Leaves the tree with the empty stack alone. Also prepares a zeroed tree. */
void call_tree_reset(struct call_tree *tree);

void call_tree_free(struct call_tree *tree);
