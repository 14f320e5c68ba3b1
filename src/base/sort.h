/* Sorting by an address or a time, several times faster than qsort on large tables. */
#pragma once

#include "base/vector.h"

/* Each item starts with a uint64_t, its key, and is aligned as one. The sort is stable. */
void sort_by_leading_key(void *items, size_t count, size_t size);

#define vector_sort_by_leading_key(vector) \
	sort_by_leading_key((vector)->items, (vector)->count, sizeof(*(vector)->items))
