/* The load tables: threads, binaries and functions. */
#pragma once

#include "profile/query/selection.h"

/* The key of the row that stands for all those under the threshold. */
#define MERGED_ROW_KEY UINT64_MAX

struct trend {
	float parts[TREND_PARTS];
};

struct load {
	struct table table;	     /* largest first */
	VECTOR(struct trend) trends; /* if the selection has them; see load_trend() */
};

/* Rows with less than `threshold` percent of N become one row; 0 merges none. */
struct load load_make(const struct selection *selection, const struct filter *filter,
		      enum axis axis, double threshold);
void load_free(struct load *load);

/* How the weight of a row was spread over the interval, however the table is sorted. */
const struct trend *load_trend(const struct load *load, size_t row);

/* What a row of the axis is called, for titles. */
const char *load_row_name(const struct profile *profile, enum axis axis, dimension_id grouping,
			  uint64_t key);
