/* Finds the known names that are nearest to a mistyped one, for "did you mean" messages. */
#pragma once

#include "base/common.h"

#define NEAREST_MAX 5

/* Set `typed`, offer each known name, then read the result. */
struct nearest {
	const char *typed;
	size_t count;
	struct {
		char name[160];
		unsigned int distance;
	} best[NEAREST_MAX]; /* nearest first */
};

/* Keeps the name if it is a few edits from the typed one, or contains it. Ignores letter case. */
void nearest_offer(struct nearest *nearest, const char *name);

/* Up to `most` names as "a, b or c", or NULL if none was near. The caller frees it. */
char *nearest_list(const struct nearest *nearest, size_t most);
