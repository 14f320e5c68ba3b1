#include "base/vector.h"

void *vector_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
	*capacity = MAX(MAX(needed, 4), *capacity + *capacity / 2);
	return memory_resize(items, *capacity, item_size);
}

bool id_vector_contains(const id_vector *ids, uint32_t id)
{
	vector_for_each(item, ids)
		if (*item == id)
			return true;
	return false;
}
