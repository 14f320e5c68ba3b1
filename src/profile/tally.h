/*
 * Reads an interval of a log, summed by key where that is less to read. Running totals per key are
 * kept at checkpoints, so the cost goes by the number of keys, not by the length of the interval.
 */
#pragma once

#include "profile/call_tree.h"
#include "profile/sample_log.h"

/* A tally can also divide its interval into this many parts, for the Trend columns. */
#define TREND_PARTS 8

/* What the checkpoints take at most. */
#define TALLY_BYTES_PER_SAMPLE 6

/* Entries are made this many at a time, so that they stay in the processor's first cache. */
#define TALLY_RUN 128

struct tally_entry {
	struct sample_key what;
	struct amount amount;
	float trend[TREND_PARTS];
	struct stack_leaf leaf; /* a selection fills this in */
};

typedef VECTOR(struct tally_entry) tally_entries;

static inline void trend_add(float *restrict sum, const float *restrict more)
{
	for (size_t part = 0; part < TREND_PARTS; part++)
		sum[part] += more[part];
}

struct tally {
	/* Where the parts start in the log, and the last one ends. */
	size_t borders[TREND_PARTS + 1];
	bool is_by_key;				   /* or else each sample is an entry */
	struct checkpoint totals[TREND_PARTS + 1]; /* at the borders; the inner ones for trends */
};

/* Fills a zeroed tally, or replaces an earlier one. It holds until the log is coarsened. */
void tally_make(struct tally *tally, struct sample_log *log, struct interval interval,
		bool has_trends);
void tally_free(struct tally *tally);

#define AUTO_TALLY CLEANUP(tally_free)

enum tally_detail {
	TALLY_SUMS,
	TALLY_TRENDS, /* only if the tally has them; with the others, trends stay 0 */
	/* An entry joins only samples that weigh the same, or only [unsampled] time. */
	TALLY_EQUAL_WEIGHTS,
};

/* Set `detail` in a zeroed one. */
struct tally_run {
	enum tally_detail detail;
	size_t done;
	struct tally_entry entries[TALLY_RUN];
};

/* Makes the next entries, and returns how many: 0 at the end. */
size_t tally_read(const struct tally *tally, const struct sample_log *log, struct tally_run *run);
