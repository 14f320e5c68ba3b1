#include "profile/history/coarsen.h"

#include "base/sort.h"
#include "profile/history/key_folder.h"
#include "profile/query/timeline.h"
#include "profile/store.h"

/* Each level halves them, and folds more stacks. */
#define MOST_STRETCHES 2048

struct entry {
	uint64_t time;
	struct amount amount;
	uint32_t key; /* of the folder */
};

struct summing {
	const struct measure *old;
	struct measure *measure;
	uint64_t cut;
	struct key_folder folder;

	/* Of one try at a level. */
	size_t most_entries;
	time_vector borders;
	struct interval stretch; /* the one that was last looked up */
	id_vector last_entries;	 /* by key of the folder */
	VECTOR(struct entry) entries;
};

/* Keeps the timeline up to the cut. */
static void keep_shape(const struct profile *profile, struct measure *old, uint64_t cut,
		       struct coarse_time *coarse)
{
	struct interval added = { coarse_time_end(&old->log.coarse), cut };
	struct filter_mask all = { profile, .passes_all = true };
	struct timeline timeline = { 0 };

	vector_append(&coarse->shape, old->log.coarse.shape.items, old->log.coarse.shape.count);
	timeline_extend(&timeline, old, &all, SIZE_MAX);
	vector_for_each(slice, &timeline.slices)
		if (interval_contains(added, slice->index * TIMELINE_SLICE))
			vector_push(&coarse->shape, *slice);
	timeline_free(&timeline);
}

/* Stretches of about equal weight, so that a spike keeps its detail. They only ever join. */
static void choose_borders(struct summing *summing, unsigned int level)
{
	const struct coarse_time *coarse = &summing->old->log.coarse;
	const typeof(coarse->shape) *shape = &summing->measure->log.coarse.shape;
	uint64_t total = 0, weight = 0, old_end = coarse_time_end(coarse);
	size_t old = 0;

	vector_for_each(slice, shape)
		total += slice->weight;
	uint64_t least = total / MAX(MOST_STRETCHES >> level, 1) + 1;

	vector_for_each(slice, shape) {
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
	if (summing->cut)
		vector_push(&summing->borders, summing->cut);
}

static struct interval stretch_at(struct summing *summing, uint64_t time)
{
	if (!interval_contains(summing->stretch, time)) {
		size_t index = vector_partition_point(&summing->borders, *it <= time);

		summing->stretch = (struct interval){ index ? summing->borders.items[index - 1] : 0,
						      summing->borders.items[index] };
	}
	return summing->stretch;
}

/*
 * A key's samples come in order of time, so only its last entry can be of this stretch. Spans that
 * overlap may give a stretch two entries of one key, which does no harm.
 */
static void add(struct summing *summing, uint32_t old_key, uint64_t time, struct amount amount)
{
	uint64_t start = stretch_at(summing, time).from;
	uint32_t key = summing->folder.key_of_old.items[old_key];
	uint32_t *last = &summing->last_entries.items[key];

	if (*last != NO_ID && summing->entries.items[*last].time == start) {
		amount_add(&summing->entries.items[*last].amount, amount);
		return;
	}
	*last = summing->entries.count;
	vector_push(&summing->entries, (struct entry){ start, amount, key });
}

/* Its weight is spread over the stretches, and its count goes to the one where it ends. */
static void add_span(struct summing *summing, uint32_t old_key, struct interval span,
		     struct amount amount)
{
	uint64_t end = MIN(span.to, summing->cut);

	/* All that an earlier cut has left of one that ended by then is its count. */
	if (span.from == span.to && span.to < summing->cut)
		add(summing, old_key, span.from, amount);
	for (uint64_t time = span.from; time < end;) {
		struct interval stretch = stretch_at(summing, time);
		bool ends = span.to <= stretch.to && span.to < summing->cut;

		add(summing, old_key, time,
		    (struct amount){ ends ? amount.samples : 0,
				     interval_share(span, stretch, amount.weight) });
		time = stretch.to;
	}
}

/* In three steps, since each needs what the one before has fetched. */
static inline void prefetch_sum(const struct summing *summing, size_t position)
{
	const struct sample_log *log = &summing->old->log;
	const uint32_t *keys = summing->folder.key_of_old.items;
	const uint32_t *last = summing->last_entries.items;

	if (position + 3 * LOOK_AHEAD >= log->samples.count || !summing->last_entries.count)
		return;
	const struct logged_sample *next = &log->samples.items[position];

	memory_prefetch(&keys[next[3 * LOOK_AHEAD].key]);
	memory_prefetch(&last[keys[next[2 * LOOK_AHEAD].key]]);
	memory_prefetch(&summing->entries.items[MIN(last[keys[next[LOOK_AHEAD].key]],
						    summing->entries.count)]);
}

/* Returns false as soon as there are too many entries. */
static bool sum_old_samples(struct summing *summing)
{
	const struct sample_log *log = &summing->old->log;

	summing->stretch = (struct interval){ 0 };
	summing->entries.count = summing->last_entries.count = 0;
	vector_reserve(&summing->entries, MIN(log->samples.count, summing->most_entries) + 1);
	vector_extend(&summing->last_entries, summing->folder.keys.count, 0xff);
	for (size_t i = 0; i < log->samples.count; i++) {
		struct logged_sample sample = log->samples.items[i];
		struct amount amount = sample_log_amount(log, i);

		prefetch_sum(summing, i);
		if (measure_is_span_at(summing->old, i))
			add_span(summing, sample.key, sample_log_span(log, i), amount);
		else if (sample.time < summing->cut)
			add(summing, sample.key, sample.time, amount);
		if (summing->entries.count > summing->most_entries)
			return false;
	}
	vector_for_each(span, &summing->old->index.open)
		add_span(summing, span->key, (struct interval){ span->start, LONGEST_RUN },
			 (struct amount){ 0, LONGEST_RUN - span->start });
	return summing->entries.count <= summing->most_entries;
}

static void add_sums(struct summing *summing)
{
	struct sample_log *log = &summing->measure->log;

	/* No later sample has these keys as a rule, so they stay out of the log's index. */
	vector_append(&log->keys, summing->folder.keys.items, summing->folder.keys.count);
	key_folder_free(&summing->folder);
	vector_free(&summing->last_entries);
	vector_reserve(&log->samples, summing->entries.count);
	vector_reserve(&log->coarse.amounts, summing->entries.count);
	vector_sort_by_leading_key(&summing->entries);
	vector_for_each(entry, &summing->entries)
		sample_log_add_sum(log, entry->time, entry->key, entry->amount);
	vector_free(&summing->entries);
	log->coarse.borders = summing->borders;
}

static void add_exact_samples(const struct summing *summing)
{
	const struct sample_log *old = &summing->old->log;
	struct measure *measure = summing->measure;

	map64_reserve(&measure->log.key_ids, old->key_ids.count);
	for (size_t i = sample_log_position(old, summing->cut); i < old->samples.count; i++) {
		struct logged_sample sample = old->samples.items[i];
		struct sample_key what = old->keys.items[sample.key];

		if (i + LOOK_AHEAD < old->samples.count)
			sample_log_prefetch(
				&measure->log,
				old->keys.items[old->samples.items[i + LOOK_AHEAD].key]);
		if (sample.is_unsampled)
			sample_log_add_unsampled(&measure->log, sample.time, what,
						 sample_log_weight(old, i));
		else if (sample_log_sum(old, i).spread)
			measure_add_sum(measure, sample_log_span(old, i), what,
					sample_log_amount(old, i));
		else
			measure_add_sample(measure, sample.time, what, sample_log_weight(old, i));
	}
	vector_for_each(span, &summing->old->index.open)
		span_index_open(&measure->index, &measure->log, span->began,
				old->keys.items[span->key]);
}

void coarsen_measure(struct draft *draft, struct measure *old, struct measure *measure,
		     struct coarse_limits most)
{
	struct summing summing = { old, measure,
				   MAX(draft->cut, coarse_time_end(&old->log.coarse)) };
	unsigned int level = old->log.coarse.level;

	keep_shape(draft->old, old, summing.cut, &measure->log.coarse);
	summing.folder = key_folder_make(draft, old, summing.cut);
	/* A finer level has at least twice the stretches. */
	if (level && old->log.coarse.amounts.count <= most.entries / 2)
		level--;
	while (draft->plan.stacks && level < LAST_LEVEL &&
	       stack_folder_kept(&summing.folder.stacks, level) > most.stacks)
		level++;
	for (bool fits = false; !fits; level += !fits) {
		summing.most_entries = level < LAST_LEVEL ? most.entries : SIZE_MAX;
		summing.borders.count = 0;
		choose_borders(&summing, level);
		fits = key_folder_fold(&summing.folder, level, summing.most_entries) &&
		       sum_old_samples(&summing);
	}
	measure->log.reorders = old->log.reorders + 1; /* from time 0 */
	measure->log.coarse.level = level;
	add_sums(&summing);
	add_exact_samples(&summing);
}
