#include "base/nearest.h"

#include <ctype.h>

#include "base/text.h"

#define LONGEST 96

static bool alike(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, replacements and swaps of neighbours. */
static unsigned int edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	uint8_t cost[LONGEST + 1][LONGEST + 1];

	for (size_t i = 0; i <= a_length; i++) {
		for (size_t j = 0; j <= b_length; j++) {
			if (!i || !j) {
				cost[i][j] = i + j;
				continue;
			}
			int best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;

			best = MIN(best, cost[i - 1][j - 1] + !alike(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) &&
			    alike(a[i - 2], b[j - 1]))
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = best;
		}
	}
	return cost[a_length][b_length];
}

void nearest_offer(struct nearest *nearest, const char *name)
{
	size_t typed_length = strlen(nearest->typed), length = strlen(name);
	unsigned int allowed = 1 + typed_length / 4;
	unsigned int distance = UINT_MAX;

	if (typed_length <= LONGEST && length <= LONGEST &&
	    MAX(length, typed_length) - MIN(length, typed_length) <= allowed)
		distance = edit_distance(nearest->typed, typed_length, name, length);
	if (distance > allowed) {
		if (typed_length < 3 || !strcasestr(name, nearest->typed))
			return;
		distance = allowed + length - typed_length;
	}
	size_t at = 0;

	for (; at < nearest->count && nearest->best[at].distance <= distance; at++)
		if (!strcmp(nearest->best[at].name, name))
			return;
	if (at == NEAREST_MAX)
		return;
	nearest->count = MIN(nearest->count + 1, NEAREST_MAX);
	for (size_t i = nearest->count - 1; i > at; i--)
		nearest->best[i] = nearest->best[i - 1];
	text_set(nearest->best[at].name, sizeof(nearest->best[at].name), name);
	nearest->best[at].distance = distance;
}

char *nearest_list(const struct nearest *nearest, size_t most)
{
	size_t count = MIN(nearest->count, most);
	char *list = NULL;

	for (size_t i = 0; i < count; i++) {
		const char *separator = i + 1 == count ? " or " : ", ";

		text_append(&list, "%s%s", i ? separator : "", nearest->best[i].name);
	}
	return list;
}
