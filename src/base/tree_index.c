#include "base/tree_index.h"

#include "base/memory.h"

/* Returns whether it has come to a node whose other children must be looked at. */
static bool follow_next_nodes(const struct tree_index *index, struct tree_walk *walk)
{
	const uint32_t *labels = index->next_labels.items, *next = walk->next;
	uint32_t node = walk->node;

	for (; next < walk->end && labels[node] == *next; next++)
		node++;
	walk->node = node;
	walk->next = next;
	if (next == walk->end)
		return false;
	map64_prefetch(&index->other_children, map64_pair(node, *next));
	return true;
}

/* Returns whether it can go on. */
static bool follow_other_child(const struct tree_index *index, struct tree_walk *walk)
{
	uint32_t child = map64_get(&index->other_children, map64_pair(walk->node, *walk->next));

	if (child == NO_ID)
		return false;
	memory_prefetch(&index->next_labels.items[child]);
	walk->node = child;
	return ++walk->next < walk->end;
}

void tree_index_walk(const struct tree_index *index, struct tree_walk *walks, size_t count)
{
	struct tree_walk *going[TREE_WALKS_AT_ONCE] = { 0 };

	if (!index->next_labels.count)
		return;
	for (size_t i = 0; i < count; i++) {
		going[i] = &walks[i];
		memory_prefetch(&index->next_labels.items[walks[i].node]);
	}
	while (count) {
		size_t waiting = 0;

		for (size_t i = 0; i < count; i++) {
			going[waiting] = going[i];
			waiting += follow_next_nodes(index, going[i]);
		}
		count = 0;
		for (size_t i = 0; i < waiting; i++) {
			going[count] = going[i];
			count += follow_other_child(index, going[i]);
		}
	}
}

size_t tree_index_size(const struct tree_index *index)
{
	return index->next_labels.count * sizeof(*index->next_labels.items) +
	       map64_size(&index->other_children);
}

void tree_index_free(struct tree_index *index)
{
	vector_free(&index->next_labels);
	map64_free(&index->other_children);
}
