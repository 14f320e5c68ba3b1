#include "profile/sample_log.h"

#include "base/sort.h"

/* The index of keys is judged each time that it has grown by this many. */
#define TRIAL_KEYS (3U << 16)

/* Where nearly every sample brings a new key, an index of them only costs time and memory. */
static void judge_index(struct sample_log *log)
{
	if ((log->count - log->count_at_trial) * 3 < 4ULL * TRIAL_KEYS)
		map64_clear(&log->key_ids);
	log->count_at_trial = log->count;
}

uint32_t sample_log_key(struct sample_log *log, struct sample_key what)
{
	uint32_t key = map64_intern(&log->key_ids, sample_key_number(what), log->keys.count);

	if (key < log->keys.count)
		return key;
	vector_push(&log->keys, what);
	if (log->keys.count % TRIAL_KEYS == 0)
		judge_index(log);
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
	sample_log_drop_checkpoints(log, first + 1);
	log->ordered = log->samples.count;
	log->reorders++;
	log->reordered_from = earliest;
}

size_t sample_log_position(const struct sample_log *log, uint64_t time)
{
	return vector_partition_point(&log->samples, it->time < time);
}

void sample_log_renumber_stacks(struct sample_log *log, const uint32_t *ids)
{
	size_t first_indexed = log->keys.count - log->key_ids.count;

	map64_clear(&log->key_ids);
	vector_for_each(key, &log->keys)
		key->stack = ids[key->stack];
	for (size_t id = first_indexed; id < log->keys.count; id++) {
		sample_log_prefetch(log,
				    log->keys.items[MIN(id + LOOK_AHEAD, log->keys.count - 1)]);
		map64_set(&log->key_ids, sample_key_number(log->keys.items[id]), id);
	}
}

void sample_log_drop_checkpoints(struct sample_log *log, size_t position)
{
	for (; log->checkpoints.count && vector_last(&log->checkpoints)->position >= position;
	     log->checkpoints.count--) {
		free(vector_last(&log->checkpoints)->counts);
		free(vector_last(&log->checkpoints)->weights);
	}
}

void sample_log_free(struct sample_log *log)
{
	sample_log_drop_checkpoints(log, 0);
	vector_free(&log->checkpoints);
	vector_free(&log->coarse.borders);
	vector_free(&log->coarse.amounts);
	vector_free(&log->coarse.shape);
	vector_free(&log->keys);
	map64_free(&log->key_ids);
	vector_free(&log->samples);
	vector_free(&log->weights);
}
