/*
 * The samples of one measure, in order of time. A sample is a time, a weight and a key, which
 * stands for its context and stack. Running totals per key are kept at checkpoints, so that the
 * sum over any interval costs by the number of keys, not by the length of the interval.
 */
#pragma once

#include "base/map64.h"
#include "profile/coarse_time.h"

/* A tally also divides its interval into this many parts, for the Trend columns. */
#define TREND_PARTS 8

struct sample_key {
	uint32_t context, stack;
};

struct logged_sample {
	uint64_t time;
	uint32_t key;
} __attribute__((packed, aligned(4)));

/* The totals of the first `position` samples. */
struct checkpoint {
	size_t position;
	size_t key_count;
	struct amount *totals;
};

struct sample_log {
	VECTOR(struct sample_key) keys;
	struct map64 key_ids;
	VECTOR(struct logged_sample) samples;
	VECTOR(uint64_t) weights; /* empty while every sample weighs `common_weight` */
	uint64_t common_weight;
	struct coarse_time coarse;
	uint64_t count;		 /* of the samples, those that were summed included */
	size_t ordered;		 /* the samples before this one are in order */
	uint64_t reorders;	 /* counts the times that samples have moved */
	uint64_t reordered_from; /* the earliest time that the last of those touched */
	VECTOR(struct checkpoint) checkpoints;
	id_vector entry_of_key; /* scratch for a tally; all NO_ID between tallies */
};

struct tally_entry {
	uint32_t key;
	struct sample_key what;
	uint32_t function; /* the one that was executing; a selection fills it in */
	struct amount amount;
	float trend[TREND_PARTS];
};

typedef VECTOR(struct tally_entry) tally;

/* Makes a call with this key faster, if it comes a few calls later. */
static inline void sample_log_prefetch(const struct sample_log *log, struct sample_key what)
{
	const struct map64 *ids = &log->key_ids;

	if (ids->capacity)
		__builtin_prefetch(
			&ids->slots[map64_home(ids, map64_pair(what.context, what.stack))]);
}

uint32_t sample_log_key(struct sample_log *log, struct sample_key what);
void sample_log_add(struct sample_log *log, uint64_t time, struct sample_key what, uint64_t weight);

/* Adds an entry that stands for many samples. These come first, and in order. */
void sample_log_add_sum(struct sample_log *log, uint64_t time, struct sample_key what,
			struct amount amount);

/* Puts late samples in their places. Call it before reading `samples`. */
void sample_log_settle(struct sample_log *log);

/* The position of the first sample at or after the time, in a settled log. */
size_t sample_log_position(const struct sample_log *log, uint64_t time);

static inline struct amount sample_log_amount(const struct sample_log *log, size_t position)
{
	if (position < log->coarse.amounts.count)
		return log->coarse.amounts.items[position];
	return (struct amount){ 1, log->weights.count ? log->weights.items[position] :
							log->common_weight };
}

static inline uint64_t sample_log_weight(const struct sample_log *log, size_t position)
{
	return sample_log_amount(log, position).weight;
}

/* Replaces the tally with one entry for each key that has samples in the interval. */
void sample_log_tally(struct sample_log *log, struct interval interval, tally *result);

/* `ids` has the new id of each stack. Keys that become equal stay apart, which does no harm. */
void sample_log_renumber_stacks(struct sample_log *log, const uint32_t *ids);

/* They are made again when they are needed. */
void sample_log_drop_checkpoints(struct sample_log *log);

void sample_log_free(struct sample_log *log);
