/*
 * Sums an interval of a log by key. Running totals per key are kept at checkpoints, so that this
 * costs by the number of keys, not by the length of the interval.
 */
#pragma once

#include "profile/sample_log.h"

/* A tally also divides its interval into this many parts, for the Trend columns. */
#define TREND_PARTS 8

/* What the checkpoints take at most. */
#define TALLY_BYTES_PER_SAMPLE 6

struct tally_entry {
	struct sample_key what;
	/* The one that was executing, and its caller or NO_ID. A selection fills these in. */
	uint32_t function, caller;
	struct amount amount;
	float trend[TREND_PARTS];
};

typedef VECTOR(struct tally_entry) tally;

static inline void trend_add(float *restrict sum, const float *restrict more)
{
	for (size_t part = 0; part < TREND_PARTS; part++)
		sum[part] += more[part];
}

/* Where an interval's parts start in a log, and where the last one ends. */
struct tally_borders {
	size_t at[TREND_PARTS + 1];
};

/* Settles the log. */
struct tally_borders tally_borders_of(struct sample_log *log, struct interval interval);

/* Whether a tally would be small, or at least far smaller than the samples that it sums. */
bool tally_pays(const struct sample_log *log, const struct tally_borders *borders);

/* Replaces the tally with one entry for each key that has samples between the borders. */
void tally_make(struct sample_log *log, const struct tally_borders *borders, tally *result);
