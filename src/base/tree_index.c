#include "base/tree_index.h"

#include "base/memory.h"

uint32_t tree_index_child(struct tree_index *index, uint32_t parent, uint32_t label)
{
	vector_extend(&index->nodes, 1, 0);
	struct first_child *first = &index->nodes.items[parent];
	uint32_t next = index->nodes.count;

	if (!first->node)
		*first = (struct first_child){ label, next };
	uint32_t node = first->label == label ? first->node :
						map64_intern(&index->other_children,
							     map64_pair(parent, label), next);

	if (node == next)
		vector_push(&index->nodes, (struct first_child){ 0 });
	return node;
}

/* Returns whether it has come to a node whose other children must be looked at. */
static bool follow_first_children(const struct tree_index *index, struct tree_walk *walk)
{
	for (; walk->next < walk->end; walk->next++) {
		struct first_child first = index->nodes.items[walk->node];

		if (!first.node)
			return false;
		if (first.label != *walk->next) {
			map64_prefetch(&index->other_children, map64_pair(walk->node, *walk->next));
			return true;
		}
		walk->node = first.node;
	}
	return false;
}

/* Returns whether it can go on. */
static bool follow_other_child(const struct tree_index *index, struct tree_walk *walk)
{
	uint32_t child = map64_get(&index->other_children, map64_pair(walk->node, *walk->next));

	if (child == NO_ID)
		return false;
	memory_prefetch(&index->nodes.items[child]);
	walk->node = child;
	return ++walk->next < walk->end;
}

void tree_index_walk(const struct tree_index *index, struct tree_walk *walks, size_t count)
{
	struct tree_walk *going[TREE_WALKS_AT_ONCE] = { 0 };

	for (size_t i = 0; i < count; i++)
		going[i] = &walks[i];
	while (count && index->nodes.count) {
		size_t waiting = 0;

		for (size_t i = 0; i < count; i++) {
			going[waiting] = going[i];
			waiting += follow_first_children(index, going[i]);
		}
		count = 0;
		for (size_t i = 0; i < waiting; i++) {
			going[count] = going[i];
			count += follow_other_child(index, going[i]);
		}
	}
}

void tree_index_free(struct tree_index *index)
{
	vector_free(&index->nodes);
	map64_free(&index->other_children);
}
