/* Allocation that cannot fail: running out of memory aborts. Callers free() what they get. */
#pragma once

#include <stdlib.h>

#include "base/common.h"

/* Zeroed room for count items. */
void *memory_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));
void *memory_resize(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
void *memory_copy(const void *memory, size_t size) __attribute__((returns_nonnull));

#define memory_new(type) ((type *)memory_zeroed(1, sizeof(type)))
#define memory_new_array(type, count) ((type *)memory_zeroed(count, sizeof(type)))

void memory_cleanup(void *pointer_to_pointer);

/* Frees a pointer variable when it leaves its scope. */
#define AUTO_FREE CLEANUP(memory_cleanup)
