#include "profile/tally.h"

#define SHORTEST_STRETCH 16384
#define SMALL_TALLY 262144

/* The samples from one checkpoint to the next. */
static size_t stretch(const struct sample_log *log)
{
	return MAX(SHORTEST_STRETCH, log->keys.count * (sample_log_is_uniform(log) ? 1 : 2));
}

/* The totals before a position, from those before another. The caller frees their arrays. */
static struct checkpoint move_totals(const struct sample_log *log, struct checkpoint from,
				     size_t position)
{
	struct checkpoint to = { position, log->keys.count,
				 memory_new_array(uint32_t, log->keys.count) };
	const struct logged_sample *samples = log->samples.items;
	size_t first = MIN(from.position, position), end = MAX(from.position, position);
	/* Unsigned arithmetic wraps, so adding the negative takes a sample away. */
	uint64_t sign = position < from.position ? -1 : 1;

	if (from.counts)
		memcpy(to.counts, from.counts, from.key_count * sizeof(*to.counts));
	if (sample_log_is_uniform(log)) {
		for (size_t i = first; i < end; i++)
			to.counts[samples[i].key] += sign;
		return to;
	}
	to.weights = memory_new_array(uint64_t, to.key_count);
	if (from.weights)
		memcpy(to.weights, from.weights, from.key_count * sizeof(*to.weights));
	for (size_t i = first; i < end; i++) {
		struct amount amount = sample_log_amount(log, i);

		to.counts[samples[i].key] += sign * amount.samples;
		to.weights[samples[i].key] += sign * amount.weight;
	}
	return to;
}

static void add_checkpoints(struct sample_log *log)
{
	struct checkpoint last = { 0 };

	if (log->checkpoints.count && !log->checkpoints.items->weights &&
	    !sample_log_is_uniform(log))
		sample_log_drop_checkpoints(log, 0);
	if (log->checkpoints.count)
		last = *vector_last(&log->checkpoints);
	while (last.position + stretch(log) <= log->samples.count) {
		last = move_totals(log, last, last.position + stretch(log));
		vector_push(&log->checkpoints, last);
	}
}

static struct checkpoint nearest_checkpoint(const struct sample_log *log, size_t position)
{
	size_t after = vector_partition_point(&log->checkpoints, it->position < position);
	struct checkpoint before = { 0 };

	if (after)
		before = log->checkpoints.items[after - 1];
	if (after < log->checkpoints.count &&
	    log->checkpoints.items[after].position - position < position - before.position)
		return log->checkpoints.items[after];
	return before;
}

static uint64_t weight_between(const struct sample_log *log, const struct checkpoint *from,
			       const struct checkpoint *to, uint32_t key)
{
	return to->weights ? to->weights[key] - from->weights[key] :
			     (to->counts[key] - from->counts[key]) * log->common_weight;
}

/* Key by key, which is nearly the order of the stacks: later passes then read memory in order. */
static void tally_by_checkpoints(struct sample_log *log, const size_t *borders, tally *result)
{
	struct checkpoint at[TREND_PARTS + 1], *last = &at[TREND_PARTS];

	add_checkpoints(log);
	for (size_t border = 0; border <= TREND_PARTS; border++)
		at[border] =
			move_totals(log, nearest_checkpoint(log, borders[border]), borders[border]);
	vector_reserve(result, log->keys.count);
	for (uint32_t key = 0; key < log->keys.count; key++) {
		struct amount amount = { last->counts[key] - at->counts[key],
					 weight_between(log, at, last, key) };

		if (!amount.samples && !amount.weight)
			continue;
		struct tally_entry *entry = &result->items[result->count++];

		entry->what = log->keys.items[key];
		entry->amount = amount;
		for (size_t part = 0; part < TREND_PARTS; part++)
			entry->trend[part] =
				(float)(int64_t)weight_between(log, &at[part], &at[part + 1], key);
	}
	array_for_each(totals, at) {
		free(totals->counts);
		free(totals->weights);
	}
}

static void tally_by_samples(const struct sample_log *log, const size_t *borders, tally *result)
{
	AUTO_FREE uint32_t *place_of_key = memory_new_array(uint32_t, log->keys.count); /* from 1 */

	for (size_t part = 0; part < TREND_PARTS; part++) {
		for (size_t i = borders[part]; i < borders[part + 1]; i++) {
			uint32_t key = log->samples.items[i].key;
			struct amount amount = sample_log_amount(log, i);

			if (!place_of_key[key]) {
				vector_push(result, (struct tally_entry){ log->keys.items[key] });
				place_of_key[key] = result->count;
			}
			struct tally_entry *entry = &result->items[place_of_key[key] - 1];

			amount_add(&entry->amount, amount);
			entry->trend[part] += (float)amount.weight;
		}
	}
}

struct tally_borders tally_borders_of(struct sample_log *log, struct interval interval)
{
	struct tally_borders borders;

	sample_log_settle(log);
	borders.at[0] = sample_log_position(log, interval.from);
	for (size_t part = 0; part < TREND_PARTS; part++)
		borders.at[part + 1] =
			sample_log_position(log, interval_part(interval, part, TREND_PARTS).to);
	return borders;
}

static size_t samples_between(const struct tally_borders *borders)
{
	return borders->at[TREND_PARTS] - borders->at[0];
}

bool tally_pays(const struct sample_log *log, const struct tally_borders *borders)
{
	size_t samples = samples_between(borders);

	return MIN(samples, log->keys.count) <= SMALL_TALLY || log->keys.count <= samples / 8;
}

void tally_make(struct sample_log *log, const struct tally_borders *borders, tally *result)
{
	result->count = 0;
	/* The counts of checkpoints have 32 bits. */
	if (samples_between(borders) > stretch(log) / 2 && log->count <= UINT32_MAX)
		tally_by_checkpoints(log, borders->at, result);
	else
		tally_by_samples(log, borders->at, result);
}
