/*
 * Numbers the nodes of a tree by (parent, label), from 1; the root is 0. A tree of stacks grows by
 * whole paths, so most nodes come right after their parent, and only the others are hashed.
 * NO_ID is not a label. A zeroed index has the root alone.
 */
#pragma once

#include "base/map64.h"
#include "base/vector.h"

struct tree_index {
	/* By node: the label of the next node, if that is its child, and otherwise NO_ID. */
	id_vector next_labels;
	struct map64 other_children;
};

/* The id that the next new node will get. */
static inline uint32_t tree_index_next(const struct tree_index *index)
{
	return MAX(index->next_labels.count, 1);
}

/* The parent's child with this label, which is added if it is new. */
static inline uint32_t tree_index_child(struct tree_index *index, uint32_t parent, uint32_t label)
{
	id_vector *labels = &index->next_labels;

	if (!labels->count)
		vector_push(labels, NO_ID);
	uint32_t next = labels->count, node = next;

	if (parent + 1 == next)
		labels->items[parent] = label;
	else if (labels->items[parent] == label)
		node = parent + 1;
	else
		node = map64_intern(&index->other_children, map64_pair(parent, label), next);
	if (node == next)
		vector_push(labels, NO_ID);
	return node;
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

/* In bytes. */
size_t tree_index_size(const struct tree_index *index);

/* Leaves the root alone. */
void tree_index_free(struct tree_index *index);
