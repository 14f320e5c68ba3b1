#include "base/intern.h"

#include <xxhash.h>

#define BLOCK_SIZE 16384

/* Different runs with one hash take the following keys. Leaves the first free key in *key. */
static uint32_t find(const struct intern_pool *pool, const void *bytes, size_t size, uint64_t *key)
{
	for (*key = XXH3_64bits_withSeed(bytes, size, hash_secret);; ++*key) {
		uint32_t id = map64_get(&pool->by_hash, *key);

		if (id == NO_ID)
			return NO_ID;
		const struct intern_entry *entry = &pool->entries.items[id];

		if (entry->size == size && (!size || !memcmp(entry->bytes, bytes, size)))
			return id;
	}
}

static const void *store(struct intern_pool *pool, const void *bytes, size_t size)
{
	size_t room = roundup(size + 1, sizeof(uint64_t));

	if (room > pool->spare_size) {
		pool->spare_size = MAX(room, BLOCK_SIZE);
		pool->spare = memory_resize(NULL, pool->spare_size, 1);
		vector_push(&pool->blocks, pool->spare);
	}
	char *copy = pool->spare;

	if (size)
		memcpy(copy, bytes, size);
	copy[size] = '\0';
	pool->spare += room;
	pool->spare_size -= room;
	return copy;
}

uint32_t intern_bytes(struct intern_pool *pool, const void *bytes, size_t size)
{
	uint64_t key;
	uint32_t id = find(pool, bytes, size, &key);

	if (id != NO_ID)
		return id;
	id = intern_count(pool);
	pool->total_size += size + sizeof(uint64_t);
	vector_push(&pool->entries, (struct intern_entry){ store(pool, bytes, size), size });
	map64_set(&pool->by_hash, key, id);
	return id;
}

uint32_t intern_text(struct intern_pool *pool, const char *text)
{
	return intern_bytes(pool, text, strlen(text));
}

uint32_t intern_find(const struct intern_pool *pool, const char *text)
{
	uint64_t key;

	return find(pool, text, strlen(text), &key);
}

const char *intern_copy(struct intern_pool *pool, const char *text)
{
	return intern_get(pool, intern_text(pool, text));
}

void intern_free(struct intern_pool *pool)
{
	vector_for_each(block, &pool->blocks)
		free(*block);
	vector_free(&pool->blocks);
	vector_free(&pool->entries);
	map64_free(&pool->by_hash);
	*pool = (struct intern_pool){ 0 };
}
