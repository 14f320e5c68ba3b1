/* A hash table from 64-bit keys to ids. A zeroed map is empty. NO_ID is not a value. */
#pragma once

#include "base/hash_secret.h"
#include "base/memory.h"

#define MAP64_MULTIPLIER 0x9e3779b97f4a7c15ULL /* 2^64 divided by the golden ratio */

struct map64_slot {
	uint64_t key;
	uint32_t value;
} __attribute__((packed, aligned(4)));

struct map64 {
	struct map64_slot *slots;
	size_t capacity; /* 0 or a power of two */
	size_t count;
};

static inline uint64_t map64_pair(uint32_t high, uint32_t low)
{
	// NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it misses the cast
	return (uint64_t)high << 32 | low;
}

/* The product's highest bits, which spread evenly spaced keys best. */
static inline size_t map64_home(const struct map64 *map, uint64_t key)
{
	return (key ^ hash_secret) * MAP64_MULTIPLIER >> (__builtin_clzll(map->capacity) + 1);
}

/* The slot that holds the key, or the free one where it would go. */
static inline struct map64_slot *map64_probe(const struct map64 *map, uint64_t key)
{
	size_t at = map64_home(map, key);

	while (map->slots[at].value != NO_ID && map->slots[at].key != key)
		at = (at + 1) & (map->capacity - 1);
	return &map->slots[at];
}

/* The key's value, or NO_ID. */
static inline uint32_t map64_get(const struct map64 *map, uint64_t key)
{
	return map->capacity ? map64_probe(map, key)->value : NO_ID;
}

/* Makes a call with this key faster, if it comes a little later. */
static inline void map64_prefetch(const struct map64 *map, uint64_t key)
{
	if (map->capacity)
		memory_prefetch(&map->slots[map64_home(map, key)]);
}

/* Makes room for so many keys in all, so that it need not grow on the way. */
void map64_reserve(struct map64 *map, size_t count);

void map64_set(struct map64 *map, uint64_t key, uint32_t value);

/* The key's value; a key that has none gets `fresh`. */
uint32_t map64_intern(struct map64 *map, uint64_t key, uint32_t fresh);

void map64_remove(struct map64 *map, uint64_t key);

static inline size_t map64_size(const struct map64 *map)
{
	return map->capacity * sizeof(*map->slots);
}

struct map64 map64_copy(const struct map64 *map);

/* Empties it, and keeps its memory. */
void map64_clear(struct map64 *map);
void map64_free(struct map64 *map);

#define AUTO_MAP64 CLEANUP(map64_free)
