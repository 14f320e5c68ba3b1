/* What changed from one set of samples to another, and whether chance could explain it. */
#pragma once

#include "report/diff/side.h"

struct change {
	double before, after; /* in the measure's unit */
	bool is_noise;
};

/* Of all rows together. */
struct change changes_in_all(const struct side *before, const struct side *after);

/* "412.0 ms → 830.0 ms (+101.5%)", and whether that is noise. The caller frees it. */
char *changes_describe(const struct side *before, const struct side *after);

/* NULL, unless unsampled time could account for the change of a row. The caller frees it. */
char *changes_unseen_warning(const struct side *before, const struct side *after);

/* The columns that the caller fills. */
#define CHANGES_FUNCTION_COLUMN 8
#define CHANGES_BINARY_COLUMN 9
#define CHANGES_LANGUAGE_COLUMN 10

/*
 * A row for each that is on a stack of either side, with its number as key; largest change first.
 */
struct table changes_table(const struct side *before, const struct side *after);
