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
#define TALLY_BYTES_PER_SAMPLE 7

/* Entries are made this many at a time, so that they stay in the processor's first cache. */
#define TALLY_RUN 128

struct tally_entry {
	struct sample_key what;
	struct amount amount;
	union {
		float trend[TREND_PARTS];
		double squares; /* of the samples' weights */
	};
	/* A selection fills these in: the stack's node, and the function that was executing. */
	struct call_node node;
	uint32_t function;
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

/* Makes the checkpoints that tally_make() would make for a long interval, so that none is slow. */
void tally_prepare(struct sample_log *log);

/* Fills a zeroed tally, or replaces an earlier one. It holds until the log is coarsened. */
void tally_make(struct tally *tally, struct sample_log *log, struct interval interval,
		bool has_trends);
void tally_free(struct tally *tally);

#define AUTO_TALLY CLEANUP(tally_free)

enum tally_detail {
	TALLY_SUMS,
	TALLY_TRENDS,  /* only if the tally has them; with TALLY_SUMS, trends stay 0 */
	TALLY_SQUARES, /* in the place of trends */
};

/* The sum of the squares of the weights, if they are all the same. It is never less. */
static inline double amount_even_squares(struct amount amount)
{
	double square = (double)amount.weight * (double)amount.weight;

	return amount.samples > 1 ? square / (double)amount.samples : square;
}

/* Set `detail` in a zeroed one. */
struct tally_run {
	enum tally_detail detail;
	size_t done;
	struct tally_entry entries[TALLY_RUN];
};

/* Makes the next entries, and returns how many: 0 at the end. */
size_t tally_read(const struct tally *tally, const struct sample_log *log, struct tally_run *run);
