/*
 * Numbers the nodes of a tree by (parent, label), from 1; the root is 0. Most nodes of a tree of
 * stacks have one child, so the first is kept with its parent and only the others are hashed.
 * A zeroed index has the root alone.
 */
#pragma once

#include "base/map64.h"
#include "base/vector.h"

struct first_child {
	uint32_t label, node; /* node 0: none yet */
};

struct tree_index {
	VECTOR(struct first_child) nodes;
	struct map64 other_children;
};

/* The id that the next new node will get. */
static inline uint32_t tree_index_next(const struct tree_index *index)
{
	return MAX(index->nodes.count, 1);
}

/* The parent's child with this label, which is added if it is new. */
uint32_t tree_index_child(struct tree_index *index, uint32_t parent, uint32_t label);

/* Makes tree_index_child() faster, if it comes a little later. */
static inline void tree_index_prefetch(const struct tree_index *index, uint32_t parent,
				       uint32_t label)
{
	if (parent < index->nodes.count)
		memory_prefetch(&index->nodes.items[parent]);
	map64_prefetch(&index->other_children, map64_pair(parent, label));
}

/* A way down from a node, along the labels from `next` up to `end`. */
struct tree_walk {
	uint32_t node;
	const uint32_t *next, *end;
};

#define TREE_WALKS_AT_ONCE 64

/*
 * Takes up to TREE_WALKS_AT_ONCE walks as far as the tree goes, and adds nothing. In a large tree
 * that is several times faster than one after the other, since their waits for memory overlap.
 */
void tree_index_walk(const struct tree_index *index, struct tree_walk *walks, size_t count);

void tree_index_free(struct tree_index *index);
