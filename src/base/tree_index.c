#include "base/tree_index.h"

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

void tree_index_free(struct tree_index *index)
{
	vector_free(&index->nodes);
	map64_free(&index->other_children);
}
