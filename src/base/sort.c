#include "base/sort.h"

#define DIGIT_BITS 11
#define DIGITS (1 << DIGIT_BITS)

/* A radix sort, a word at a time. It skips the digits that all keys share. */
void sort_by_leading_key(void *items, size_t count, size_t size)
{
	size_t words = size / sizeof(uint64_t);
	uint64_t *from = items, differing = 0;
	bool sorted = true;

	for (size_t i = 1; i < count; i++) {
		differing |= from[i * words] ^ from[0];
		sorted &= from[(i - 1) * words] <= from[i * words];
	}
	if (sorted)
		return;
	AUTO_FREE uint64_t *spare = memory_resize(NULL, count, size);
	uint64_t *to = spare;

	while (differing) {
		int shift = __builtin_ctzll(differing);
		size_t starts[DIGITS + 1] = { 0 };
		uint64_t *filled = to;

		for (size_t i = 0; i < count; i++)
			starts[(from[i * words] >> shift) % DIGITS + 1]++;
		for (size_t digit = 1; digit < DIGITS; digit++)
			starts[digit] += starts[digit - 1];
		for (size_t i = 0; i < count; i++) {
			size_t place = starts[(from[i * words] >> shift) % DIGITS]++;

			for (size_t word = 0; word < words; word++)
				to[place * words + word] = from[i * words + word];
		}
		to = from;
		from = filled;
		differing &= ~((DIGITS - 1ULL) << shift);
	}
	if (from != items)
		memcpy(items, from, count * size);
}
