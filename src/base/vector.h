/* Typed growable arrays. A zeroed vector is empty; growing moves the items. */
#pragma once

#include <string.h>

#include "base/memory.h"

// NOLINTBEGIN(bugprone-macro-parentheses): type and item are declarations
#define VECTOR(type)             \
	struct {                 \
		type *items;     \
		size_t count;    \
		size_t capacity; \
	}

#define vector_for_each(item, vector)                                                              \
	for (__auto_type item = (vector)->items; item && item < (vector)->items + (vector)->count; \
	     item++)
// NOLINTEND(bugprone-macro-parentheses)

typedef VECTOR(uint32_t) id_vector;

void *vector_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
	__attribute__((returns_nonnull));

#define vector_reserve(vector, needed)                                                      \
	((needed) > (vector)->capacity || !(vector)->items ?                                \
		 (void)((vector)->items = vector_grow((vector)->items, &(vector)->capacity, \
						      needed, sizeof(*(vector)->items))) :  \
		 (void)0)

/* Variadic, so that the item can be a compound literal. */
#define vector_push(vector, ...)                                  \
	do {                                                      \
		typeof(*(vector)->items) pushed_ = (__VA_ARGS__); \
		vector_reserve(vector, (vector)->count + 1);      \
		(vector)->items[(vector)->count++] = pushed_;     \
	} while (0)

/* Copies so many items from elsewhere to its end. If there are none, `from` may be NULL. */
#define vector_append(vector, from, how_many)                                                      \
	do {                                                                                       \
		const typeof(*(vector)->items) *from_ = (from);                                    \
		size_t added_ = (how_many);                                                        \
		vector_reserve(vector, (vector)->count + added_);                                  \
		if (added_)                                                                        \
			memcpy((vector)->items + (vector)->count, from_, added_ * sizeof(*from_)); \
		(vector)->count += added_;                                                         \
	} while (0)

/* Grows to at least the given count, with every byte of the new items set to fill. */
#define vector_extend(vector, wanted, fill)                                             \
	do {                                                                            \
		size_t wanted_ = (wanted);                                              \
		vector_reserve(vector, wanted_);                                        \
		if (wanted_ > (vector)->count) {                                        \
			memset((vector)->items + (vector)->count, fill,                 \
			       (wanted_ - (vector)->count) * sizeof(*(vector)->items)); \
			(vector)->count = wanted_;                                      \
		}                                                                       \
	} while (0)

#define vector_remove(vector, index)                                              \
	do {                                                                      \
		size_t index_ = (index);                                          \
		memmove((vector)->items + index_, (vector)->items + index_ + 1,   \
			(--(vector)->count - index_) * sizeof(*(vector)->items)); \
	} while (0)

#define vector_last(vector) (&(vector)->items[(vector)->count - 1])

#define vector_sort(vector, compare)                                                          \
	((vector)->count > 1 ?                                                                \
		 qsort((vector)->items, (vector)->count, sizeof(*(vector)->items), compare) : \
		 (void)0)

/*
 * The index of the first item for which is_before is false, in a vector where all for which it
 * is true come first. The expression sees the item through the pointer `it`.
 */
#define vector_partition_point(vector, is_before)                               \
	({                                                                      \
		size_t low_ = 0, high_ = (vector)->count;                       \
		while (low_ < high_) {                                          \
			size_t middle_ = low_ + (high_ - low_) / 2;             \
			typeof((vector)->items) it = &(vector)->items[middle_]; \
			if (is_before)                                          \
				low_ = middle_ + 1;                             \
			else                                                    \
				high_ = middle_;                                \
		}                                                               \
		low_;                                                           \
	})

#define vector_free(vector) (free((vector)->items), (void)memset(vector, 0, sizeof(*(vector))))

/* Frees a vector variable when it leaves its scope: its items are its first member. */
#define AUTO_VECTOR CLEANUP(memory_cleanup)

bool id_vector_contains(const id_vector *ids, uint32_t id);
