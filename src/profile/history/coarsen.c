#include "profile/history/coarsen.h"

#include "base/machine.h"
#include "base/sort.h"
#include "profile/query/timeline.h"

/* Each level halves the stretches, and asks four times as many samples of a stack that stays. */
#define MOST_STRETCHES 2048
#define LAST_LEVEL 24

struct entry {
	uint64_t time;
	struct amount amount;
	struct sample_key what;
};

struct summing {
	struct profile *profile;
	struct measure *measure;
	uint64_t cut;
	struct amount all;
	uint64_t *totals; /* by stack, with those of its callees */

	/* Of one try at a level. */
	size_t most_entries;
	time_vector borders;
	uint32_t *folded; /* by stack: the one that it folds into */
	VECTOR(struct sample_key) keys;
	struct map64 key_ids;
	id_vector key_of_old;	     /* NO_ID until it is needed */
	struct map64 entry_of_place; /* by stretch and key */
	VECTOR(struct entry) entries;
};

void coarsen_keep_shape(struct profile *profile, struct measure *measure, uint64_t cut)
{
	struct coarse_time *coarse = &measure->log.coarse;
	uint64_t from = coarse_time_end(coarse);
	AUTO_SIEVE struct sieve sieve = sieve_make(profile, &(struct filter){ 0 });
	struct timeline timeline = { 0 };

	timeline_extend(&timeline, measure, &sieve, SIZE_MAX);
	vector_for_each(slice, &timeline.slices)
		if (interval_contains((struct interval){ from, cut },
				      slice->index * TIMELINE_SLICE))
			vector_push(&coarse->shape, *slice);
	timeline_free(&timeline);
}

/* Stretches of about equal weight, so that a spike keeps its detail. They only ever join. */
static void choose_borders(struct summing *summing, unsigned int level)
{
	const struct coarse_time *coarse = &summing->measure->log.coarse;
	uint64_t total = 0, weight = 0, old_end = coarse_time_end(coarse);
	size_t old = 0;

	vector_for_each(slice, &coarse->shape)
		total += slice->weight;
	uint64_t least = total / MAX(MOST_STRETCHES >> level, 1) + 1;

	vector_for_each(slice, &coarse->shape) {
		uint64_t start = slice->index * TIMELINE_SLICE, border = start;

		while (old < coarse->borders.count && coarse->borders.items[old] <= start)
			old++;
		if (start < old_end)
			border = old ? coarse->borders.items[old - 1] : 0;
		/* An old border can be taken only at the first slice after it. */
		if (weight >= least && slice[-1].index * TIMELINE_SLICE < border) {
			vector_push(&summing->borders, border);
			weight = 0;
		}
		weight += slice->weight;
	}
	vector_push(&summing->borders, summing->cut);
}

static void weigh_stacks(struct summing *summing)
{
	const struct sample_log *log = &summing->measure->log;
	const struct stack_record *stacks = summing->profile->stacks.items;
	size_t count = summing->profile->stacks.count;
	uint64_t *totals = summing->totals = memory_new_array(uint64_t, count);

	for (size_t i = 0; i < log->samples.count; i++) {
		totals[log->keys.items[log->samples.items[i].key].stack] +=
			sample_log_weight(log, i);
		amount_add(&summing->all, sample_log_amount(log, i));
	}
	vector_for_each(span, &summing->measure->index.open)
		totals[log->keys.items[span->key].stack] +=
			summing->cut - MIN(span->start, summing->cut);
	for (size_t id = count; id-- > EMPTY_STACK + 1;)
		totals[stacks[id].parent] += totals[id];
}

static void fold_rare_stacks(struct summing *summing, unsigned int level)
{
	const struct stack_record *stacks = summing->profile->stacks.items;
	size_t count = summing->profile->stacks.count;
	uint32_t *folded = summing->folded = memory_new_array(uint32_t, count);
	double least = (double)((1ULL << 2 * level) - 1) * (double)summing->all.weight /
		       (double)MAX(summing->all.samples, 1);

	for (size_t id = EMPTY_STACK + 1; id < count; id++)
		folded[id] =
			(double)summing->totals[id] >= least || stacks[id].parent == EMPTY_STACK ?
				id :
				folded[stacks[id].parent];
}

static uint32_t context_without_cpu(struct profile *profile, uint32_t context)
{
	struct context_record where = profile->contexts.items[context];

	/* A native task's contexts are few, and stay as they are. */
	if (where.cpu == CPU_NOT_RECORDED || where.task_state != TASK_OUTSIDE)
		return context;
	uint32_t id =
		map64_intern(&profile->coarse_contexts, where.thread, profile->contexts.count);

	where.cpu = CPU_NOT_RECORDED;
	if (id == profile->contexts.count)
		vector_push(&profile->contexts, where);
	return id;
}

static uint32_t coarse_key(struct summing *summing, uint32_t old_key)
{
	uint32_t *key = &summing->key_of_old.items[old_key];

	if (*key != NO_ID)
		return *key;
	struct sample_key old = summing->measure->log.keys.items[old_key];
	struct sample_key what = { context_without_cpu(summing->profile, old.context),
				   summing->folded[old.stack] };

	*key = map64_intern(&summing->key_ids, sample_key_number(what), summing->keys.count);
	if (*key == summing->keys.count)
		vector_push(&summing->keys, what);
	return *key;
}

static struct interval stretch_at(const struct summing *summing, uint64_t time, size_t *index)
{
	*index = vector_partition_point(&summing->borders, *it <= time);
	return (struct interval){ *index ? summing->borders.items[*index - 1] : 0,
				  summing->borders.items[*index] };
}

/* Returns the end of the stretch. */
static uint64_t add(struct summing *summing, uint32_t old_key, uint64_t time, struct amount amount,
		    uint64_t span_end)
{
	size_t index;
	struct interval stretch = stretch_at(summing, time, &index);
	uint32_t key = coarse_key(summing, old_key);
	uint32_t at = map64_intern(&summing->entry_of_place, map64_pair(index, key),
				   summing->entries.count);

	if (at == summing->entries.count)
		vector_push(&summing->entries,
			    (struct entry){ stretch.from, .what = summing->keys.items[key] });
	if (span_end)
		amount = (struct amount){ amount.samples && span_end <= stretch.to,
					  MIN(span_end, stretch.to) - time };
	amount_add(&summing->entries.items[at].amount, amount);
	return stretch.to;
}

/* Its weight is spread over the stretches, and it counts as a sample in the one where it ends. */
static void add_span(struct summing *summing, uint32_t old_key, struct interval span)
{
	struct amount ends = { span.to < summing->cut };

	span.to = MIN(span.to, summing->cut);
	while (span.from < span.to)
		span.from = add(summing, old_key, span.from, ends, span.to);
}

/* Returns false as soon as there are too many entries. */
static bool sum_old_samples(struct summing *summing)
{
	const struct sample_log *log = &summing->measure->log;

	for (size_t i = 0; i < log->samples.count; i++) {
		struct logged_sample sample = log->samples.items[i];
		struct amount amount = sample_log_amount(log, i);

		if (summing->measure->record.is_span && i >= log->coarse.amounts.count)
			add_span(summing, sample.key,
				 (struct interval){ sample.time - amount.weight, sample.time });
		else if (sample.time < summing->cut)
			add(summing, sample.key, sample.time, amount, 0);
		if (summing->entries.count > summing->most_entries)
			return false;
	}
	vector_for_each(span, &summing->measure->index.open)
		add_span(summing, span->key, (struct interval){ span->start, TIME_NEVER });
	return summing->entries.count <= summing->most_entries;
}

static void summing_clear(struct summing *summing)
{
	free(summing->folded);
	vector_free(&summing->keys);
	map64_free(&summing->key_ids);
	vector_free(&summing->key_of_old);
	map64_free(&summing->entry_of_place);
}

static void replace_log(struct summing *summing, unsigned int level)
{
	struct measure *measure = summing->measure;
	struct sample_log old = measure->log, *log = &measure->log;
	struct span_index old_index = measure->index;

	*log = (struct sample_log){ .reorders = old.reorders + 2 };
	measure->index = (struct span_index){ 0 };
	vector_sort_by_leading_key(&summing->entries);
	vector_for_each(entry, &summing->entries)
		sample_log_add_sum(log, entry->time, entry->what, entry->amount);
	vector_free(&summing->entries);
	log->coarse.borders = summing->borders;
	log->coarse.shape = old.coarse.shape;
	log->coarse.level = level;
	memset(&old.coarse.shape, 0, sizeof(old.coarse.shape));

	for (size_t i = sample_log_position(&old, summing->cut); i < old.samples.count; i++) {
		struct logged_sample sample = old.samples.items[i];

		measure_add_sample(measure, sample.time, old.keys.items[sample.key],
				   sample_log_weight(&old, i));
	}
	vector_for_each(span, &old_index.open)
		span_index_open(&measure->index, log, span->start, old.keys.items[span->key]);
	sample_log_free(&old);
	span_index_free(&old_index);
}

void coarsen_measure(struct profile *profile, struct measure *measure, uint64_t cut,
		     size_t most_entries)
{
	struct summing summing = { profile, measure, cut };
	unsigned int level = MAX(measure->log.coarse.level, 1) - 1;

	if (cut <= coarse_time_end(&measure->log.coarse))
		return;
	sample_log_drop_checkpoints(&measure->log, 0);
	weigh_stacks(&summing);
	for (bool fits = false; !fits; level += !fits) {
		summing.most_entries = level < LAST_LEVEL ? most_entries : SIZE_MAX;
		summing.borders.count = summing.entries.count = 0;
		choose_borders(&summing, level);
		fold_rare_stacks(&summing, level);
		vector_extend(&summing.key_of_old, measure->log.keys.count, 0xff);
		fits = sum_old_samples(&summing);
		summing_clear(&summing);
	}
	free(summing.totals);
	replace_log(&summing, level);
}
