/* Sorting by an address or a time, several times faster than qsort on large tables. */
#pragma once

#include "base/vector.h"

/* Items are aligned as a uint64_t, and start with one: their key. Items with equal keys keep their
 * order. */
void sort_by_leading_key(void *items, size_t count, size_t size);

#define vector_sort_by_leading_key(vector) \
	sort_by_leading_key((vector)->items, (vector)->count, sizeof(*(vector)->items))
