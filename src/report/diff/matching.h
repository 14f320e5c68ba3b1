/*
 * Which functions of two recordings are the same, although a rebuild has moved them, cloned them
 * and perhaps renamed their binary.
 */
#pragma once

#include "report/diff/changes.h"

enum side_id {
	BEFORE,
	AFTER,
	SIDE_COUNT
};

struct matched_row {
	const char *function, *binary;
	struct cell language;
};

/* Its texts are its own. */
struct matching {
	struct row_map maps[SIDE_COUNT];
	VECTOR(struct matched_row) rows;
	struct intern_pool texts;
};

/* Adds a note for each binary that was taken for one of another name. */
struct matching matching_make(const struct profile *const profiles[SIDE_COUNT], text_list *notes);
void matching_free(struct matching *matching);

/* The row [unsampled], which is added if neither recording has that function. */
uint32_t matching_unsampled_row(struct matching *matching);
