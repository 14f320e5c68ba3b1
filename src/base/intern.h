/*
 * A pool that keeps one copy of each distinct run of bytes, and numbers them from 0. Copies are
 * aligned for any integer, end in a NUL and never move. A zeroed pool is empty.
 */
#pragma once

#include "base/map64.h"
#include "base/vector.h"

struct intern_entry {
	const void *bytes;
	size_t size;
};

struct intern_pool {
	VECTOR(struct intern_entry) entries;
	struct map64 by_hash;
	VECTOR(char *) blocks;
	char *spare; /* the unused end of the last block */
	size_t spare_size;
	size_t total_size; /* of the copies */
};

uint32_t intern_bytes(struct intern_pool *pool, const void *bytes, size_t size);
uint32_t intern_text(struct intern_pool *pool, const char *text);

/* The id of a text that is in the pool, or NO_ID. */
uint32_t intern_find(const struct intern_pool *pool, const char *text);

static inline const void *intern_get(const struct intern_pool *pool, uint32_t id)
{
	return pool->entries.items[id].bytes;
}

static inline uint32_t intern_count(const struct intern_pool *pool)
{
	return pool->entries.count;
}

/* The pool's own copy of the text: equal texts give equal pointers. */
const char *intern_copy(struct intern_pool *pool, const char *text);

/* About how many bytes the pool takes. */
static inline size_t intern_size(const struct intern_pool *pool)
{
	return pool->total_size + pool->entries.count * sizeof(*pool->entries.items) +
	       pool->by_hash.capacity * sizeof(*pool->by_hash.slots);
}

void intern_free(struct intern_pool *pool);
