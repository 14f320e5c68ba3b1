/* What changed from one set of samples to another, and whether chance could explain it. */
#pragma once

#include "profile/query/selection.h"

/* Which row each function counts in. Rows are numbered from 0. */
struct row_map {
	id_vector of_function; /* NO_ID: it is left out */
	size_t row_count;
};

struct side_sum {
	uint64_t samples, weight; /* while it was executing */
	double squares;		  /* of those samples' weights */
	uint64_t total;		  /* while it was anywhere on the stack */
};

/* The samples before, or those after. Its figures are shown times `scale`. */
struct side {
	double scale;
	VECTOR(struct side_sum) rows;
	struct side_sum all;
	bool is_time;
	bool is_span;
	uint64_t look_period; /* of waits that were sampled; 0 for exact ones */
};

#define EMPTY_SIDE ((struct side){ .scale = 1 })

/* Adds the samples of the filter's threads. */
void side_add(struct side *side, const struct selection *selection, const struct filter *filter,
	      const struct row_map *map);

/* What is left of a side without a part of it; or, if that is empty, a copy. */
struct side side_without(const struct side *whole, const struct side *part);

void side_free(struct side *side);

#define AUTO_SIDE CLEANUP(side_free)

struct change {
	double before, after; /* in the measure's unit */
	bool is_noise;
};

/* Of all rows together. */
struct change changes_in_all(const struct side *before, const struct side *after);

/* "412.0 ms → 830.0 ms (+101.5%)", and whether that is noise. The caller frees it. */
char *changes_describe(const struct side *before, const struct side *after);

/* The columns that the caller fills. */
#define CHANGES_FUNCTION_COLUMN 8
#define CHANGES_BINARY_COLUMN 9

/*
 * A row for each that is on a stack of either side, with its number as key; largest change first.
 */
struct table changes_table(const struct side *before, const struct side *after);
