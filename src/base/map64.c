#include "base/map64.h"

#include <string.h>

static bool has_room(const struct map64 *map, size_t count)
{
	return count * 4 <= map->capacity * 3;
}

void map64_reserve(struct map64 *map, size_t count)
{
	struct map64 old = *map;

	if (has_room(map, count))
		return;
	while (!has_room(map, count))
		map->capacity = MAX(map->capacity * 2, 16);
	map->slots = memory_resize(NULL, map->capacity, sizeof(*map->slots));
	memset(map->slots, 0xff, map64_size(map));
	for (size_t i = 0; i < old.capacity; i++)
		if (old.slots[i].value != NO_ID)
			*map64_probe(map, old.slots[i].key) = old.slots[i];
	free(old.slots);
}

void map64_set(struct map64 *map, uint64_t key, uint32_t value)
{
	if (map64_intern(map, key, value) != value)
		map64_probe(map, key)->value = value;
}

uint32_t map64_intern(struct map64 *map, uint64_t key, uint32_t fresh)
{
	if (!has_room(map, map->count + 1))
		map64_reserve(map, map->count + 1);
	struct map64_slot *slot = map64_probe(map, key);

	if (slot->value == NO_ID) {
		*slot = (struct map64_slot){ key, fresh };
		map->count++;
	}
	return slot->value;
}

void map64_remove(struct map64 *map, uint64_t key)
{
	if (map64_get(map, key) == NO_ID)
		return;
	size_t mask = map->capacity - 1;
	size_t hole = map64_probe(map, key) - map->slots;

	/* Later members of the run move up, unless that would put them before their home. */
	for (size_t at = (hole + 1) & mask; map->slots[at].value != NO_ID; at = (at + 1) & mask) {
		size_t home = map64_home(map, map->slots[at].key);

		if (((at - home) & mask) >= ((at - hole) & mask)) {
			map->slots[hole] = map->slots[at];
			hole = at;
		}
	}
	map->slots[hole].value = NO_ID;
	map->count--;
}

struct map64 map64_copy(const struct map64 *map)
{
	return (struct map64){ memory_copy(map->slots, map64_size(map)), map->capacity,
			       map->count };
}

void map64_clear(struct map64 *map)
{
	if (map->count)
		memset(map->slots, 0xff, map64_size(map));
	map->count = 0;
}

void map64_free(struct map64 *map)
{
	free(map->slots);
	*map = (struct map64){ 0 };
}
