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

struct tree_link *tree_index_links(const struct tree_index *index)
{
	struct tree_link *links = memory_new_array(struct tree_link, tree_index_next(index));

	vector_for_each(first, &index->nodes)
		if (first->node)
			links[first->node] =
				(struct tree_link){ first - index->nodes.items, first->label };
	for (size_t i = 0; i < index->other_children.capacity; i++) {
		struct map64_slot slot = index->other_children.slots[i];

		if (slot.value != NO_ID)
			links[slot.value] =
				(struct tree_link){ slot.key >> 32, (uint32_t)slot.key };
	}
	return links;
}

void tree_index_free(struct tree_index *index)
{
	vector_free(&index->nodes);
	map64_free(&index->other_children);
}
