#include "profile/sample_log.h"

#include "base/sort.h"

/* Checkpoints are at least this many samples apart, and two for each key. */
#define SHORTEST_STRETCH 16384

uint32_t sample_log_key(struct sample_log *log, struct sample_key what)
{
	uint32_t key =
		map64_intern(&log->key_ids, map64_pair(what.context, what.stack), log->keys.count);

	if (key == log->keys.count)
		vector_push(&log->keys, what);
	return key;
}

void sample_log_add(struct sample_log *log, uint64_t time, struct sample_key what, uint64_t weight)
{
	size_t count = log->samples.count;
	uint32_t key = sample_log_key(log, what);

	log->count++;
	if (count == log->coarse.amounts.count)
		log->common_weight = weight;
	if (weight != log->common_weight || log->weights.count) {
		while (log->weights.count < count)
			vector_push(&log->weights, log->common_weight);
		vector_push(&log->weights, weight);
	}
	if (log->ordered == count && (!count || vector_last(&log->samples)->time <= time))
		log->ordered++;
	vector_push(&log->samples, (struct logged_sample){ time, key });
}

void sample_log_add_sum(struct sample_log *log, uint64_t time, struct sample_key what,
			struct amount amount)
{
	log->count += amount.samples;
	log->ordered++;
	vector_push(&log->coarse.amounts, amount);
	vector_push(&log->samples, (struct logged_sample){ time, sample_log_key(log, what) });
}

struct moving_sample {
	struct logged_sample sample;
	uint64_t weight;
};

static void sort_from(struct sample_log *log, size_t first)
{
	size_t count = log->samples.count - first;
	AUTO_FREE struct moving_sample *moving = memory_new_array(struct moving_sample, count);

	for (size_t i = 0; i < count; i++)
		moving[i] = (struct moving_sample){ log->samples.items[first + i],
						    sample_log_weight(log, first + i) };
	sort_by_leading_key(moving, count, sizeof(*moving));
	for (size_t i = 0; i < count; i++) {
		log->samples.items[first + i] = moving[i].sample;
		if (log->weights.count)
			log->weights.items[first + i] = moving[i].weight;
	}
}

void sample_log_settle(struct sample_log *log)
{
	uint64_t earliest = UINT64_MAX;
	size_t first = log->ordered;

	if (log->ordered == log->samples.count)
		return;
	for (size_t i = log->ordered; i < log->samples.count; i++)
		earliest = MIN(earliest, log->samples.items[i].time);
	while (first && log->samples.items[first - 1].time > earliest)
		first--;
	sort_from(log, first);
	while (log->checkpoints.count && vector_last(&log->checkpoints)->position > first)
		free(log->checkpoints.items[--log->checkpoints.count].totals);
	log->ordered = log->samples.count;
	log->reorders++;
	log->reordered_from = earliest;
}

size_t sample_log_position(const struct sample_log *log, uint64_t time)
{
	return vector_partition_point(&log->samples, it->time < time);
}

static size_t stretch(const struct sample_log *log)
{
	return MAX(SHORTEST_STRETCH, 2 * log->keys.count);
}

static void add_checkpoints(struct sample_log *log)
{
	for (;;) {
		struct checkpoint last = { 0 };

		if (log->checkpoints.count)
			last = *vector_last(&log->checkpoints);
		struct checkpoint next = { last.position + stretch(log), log->keys.count };

		if (next.position > log->samples.count)
			return;
		next.totals = memory_new_array(struct amount, next.key_count);
		if (last.totals)
			memcpy(next.totals, last.totals, last.key_count * sizeof(*last.totals));
		for (size_t i = last.position; i < next.position; i++)
			amount_add(&next.totals[log->samples.items[i].key],
				   sample_log_amount(log, i));
		vector_push(&log->checkpoints, next);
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

/* Fills in the totals, by key, of the samples before the position. */
static void totals_before(const struct sample_log *log, size_t position, struct amount *totals)
{
	struct checkpoint start = nearest_checkpoint(log, position);

	if (start.totals)
		memcpy(totals, start.totals, start.key_count * sizeof(*totals));
	memset(totals + start.key_count, 0, (log->keys.count - start.key_count) * sizeof(*totals));
	for (size_t i = start.position; i < position; i++)
		amount_add(&totals[log->samples.items[i].key], sample_log_amount(log, i));
	/* Unsigned arithmetic wraps, so adding the negative takes a sample away. */
	for (size_t i = position; i < start.position; i++)
		amount_add(&totals[log->samples.items[i].key],
			   (struct amount){ -sample_log_amount(log, i).samples,
					    -sample_log_weight(log, i) });
}

static void add_to_tally(struct sample_log *log, tally *result, uint32_t key, size_t part,
			 struct amount amount)
{
	uint32_t *index = &log->entry_of_key.items[key];

	if (*index == NO_ID) {
		*index = result->count;
		vector_push(result,
			    (struct tally_entry){ .key = key, .what = log->keys.items[key] });
	}
	amount_add(&result->items[*index].amount, amount);
	result->items[*index].trend[part] += (float)amount.weight;
}

/* Key by key, which is nearly the order of the stacks: later passes then read memory in order. */
static void tally_by_checkpoints(struct sample_log *log, const size_t *borders, tally *result)
{
	size_t keys = log->keys.count;
	AUTO_FREE struct amount *totals =
		memory_resize(NULL, (TREND_PARTS + 1) * keys, sizeof(*totals));

	add_checkpoints(log);
	for (size_t border = 0; border <= TREND_PARTS; border++)
		totals_before(log, borders[border], totals + border * keys);
	for (uint32_t key = 0; key < keys; key++) {
		struct amount first = totals[key], last = totals[TREND_PARTS * keys + key];
		struct tally_entry entry = { key, log->keys.items[key] };

		entry.amount =
			(struct amount){ last.samples - first.samples, last.weight - first.weight };
		if (!entry.amount.samples && !entry.amount.weight)
			continue;
		for (size_t part = 0; part < TREND_PARTS; part++)
			entry.trend[part] =
				(float)(int64_t)(totals[(part + 1) * keys + key].weight -
						 totals[part * keys + key].weight);
		vector_push(result, entry);
	}
}

static void tally_by_samples(struct sample_log *log, const size_t *borders, tally *result)
{
	vector_extend(&log->entry_of_key, log->keys.count, 0xff);
	for (size_t part = 0; part < TREND_PARTS; part++)
		for (size_t i = borders[part]; i < borders[part + 1]; i++)
			add_to_tally(log, result, log->samples.items[i].key, part,
				     sample_log_amount(log, i));
	vector_for_each(entry, result)
		log->entry_of_key.items[entry->key] = NO_ID;
}

void sample_log_tally(struct sample_log *log, struct interval interval, tally *result)
{
	size_t borders[TREND_PARTS + 1];

	sample_log_settle(log);
	result->count = 0;
	borders[0] = sample_log_position(log, interval.from);
	for (size_t part = 0; part < TREND_PARTS; part++)
		borders[part + 1] =
			sample_log_position(log, interval_part(interval, part, TREND_PARTS).to);

	if (borders[TREND_PARTS] - borders[0] > stretch(log))
		tally_by_checkpoints(log, borders, result);
	else
		tally_by_samples(log, borders, result);
}

void sample_log_renumber_stacks(struct sample_log *log, const uint32_t *ids)
{
	map64_free(&log->key_ids);
	vector_for_each(key, &log->keys) {
		key->stack = ids[key->stack];
		map64_set(&log->key_ids, map64_pair(key->context, key->stack),
			  key - log->keys.items);
	}
}

void sample_log_drop_checkpoints(struct sample_log *log)
{
	vector_for_each(checkpoint, &log->checkpoints)
		free(checkpoint->totals);
	vector_free(&log->checkpoints);
}

void sample_log_free(struct sample_log *log)
{
	sample_log_drop_checkpoints(log);
	vector_free(&log->coarse.borders);
	vector_free(&log->coarse.amounts);
	vector_free(&log->coarse.shape);
	vector_free(&log->keys);
	map64_free(&log->key_ids);
	vector_free(&log->samples);
	vector_free(&log->weights);
	vector_free(&log->entry_of_key);
}
