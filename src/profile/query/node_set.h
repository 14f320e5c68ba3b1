/*
 * The nodes of the call tree that a selection reaches. A short interval of a long run has few of
 * them, so a table that sums these alone takes no longer as the tree grows.
 */
#pragma once

#include "profile/call_tree.h"

#define NODES_IN_WORD 64

struct node_set {
	const struct call_tree *tree;
	uint64_t *words; /* a bit for each node */
};

struct node_set node_set_make(const struct call_tree *tree);

static inline void node_set_add(struct node_set set, uint32_t node)
{
	set.words[node / NODES_IN_WORD] |= 1ULL << node % NODES_IN_WORD;
}

/*
 * Lists its nodes and all above them but the root, children before their parents, and frees the
 * set. The list may have other nodes too. The caller frees it.
 */
id_vector node_set_close(struct node_set set);
