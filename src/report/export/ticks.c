#include "report/export/ticks.h"

#include "base/clock.h"

/* Spans and unsampled time get ticks by their length. Ticks grow rather than pass this many. */
#define MOST_SPREAD_TICKS 1000000

struct weighed {
	uint64_t end, weight;
	struct sample_key what;
};

typedef VECTOR(struct weighed) weighed_vector;

/* In order of their ends, with spans clipped to the interval. */
static weighed_vector list_samples(const struct export_source *source)
{
	const struct selection *selection = source->selection;
	struct measure *measure = &source->profile->measures.items[selection->measure];
	struct sample_log *log = &measure->log;
	struct interval interval = selection->interval;
	AUTO_FILTER_MASK struct filter_mask mask =
		filter_mask_make(source->profile, source->filter);
	AUTO_VECTOR spans_under_way unfinished = { 0 };
	weighed_vector samples = { 0 };

	sample_log_settle(log);
	for (size_t i = sample_log_position(log, interval.from);
	     i < log->samples.count && log->samples.items[i].time < interval.to; i++) {
		struct weighed sample = { log->samples.items[i].time, sample_log_weight(log, i),
					  log->keys.items[log->samples.items[i].key] };

		if (selection->is_span)
			sample.weight = MIN(sample.weight, sample.end - interval.from);
		if (filter_mask_passes(&mask, sample.what))
			vector_push(&samples, sample);
	}
	if (selection->is_span)
		span_index_under_way(&measure->index, log, interval.to, &unfinished);
	vector_for_each(span, &unfinished)
		if (filter_mask_passes(&mask, log->keys.items[span->key]))
			vector_push(&samples,
				    (struct weighed){ interval.to,
						      MIN(span->elapsed, interval_length(interval)),
						      log->keys.items[span->key] });
	return samples;
}

static void choose_weight(struct ticks *ticks, const struct profile *profile,
			  const weighed_vector *samples, bool are_spans)
{
	uint64_t sampled = 0, unsampled = 0, count = 0;

	vector_for_each(sample, samples) {
		uint64_t *sum =
			export_is_unsampled(profile, sample->what.stack) ? &unsampled : &sampled;

		*sum += MIN(sample->weight, UINT64_MAX - *sum);
		count += sum == &sampled;
	}
	if (are_spans)
		ticks->weight = (sampled / MOST_SPREAD_TICKS / NS_PER_MS + 1) * NS_PER_MS;
	else if (count)
		ticks->weight = sampled / count;
	ticks->weight = MAX(ticks->weight, unsampled / MOST_SPREAD_TICKS + 1);
	vector_for_each(sample, samples)
		ticks->resampled |= sample->weight != ticks->weight &&
				    !export_is_unsampled(profile, sample->what.stack);
}

/*
 * How long before its end a sample's tick lies, if `left` of its weight comes after the tick.
 * Unsampled time can be that of many threads, and is then pressed into the time that there is.
 */
static uint64_t time_before_end(const struct weighed *sample, uint64_t left, uint64_t earliest)
{
	uint64_t room = sample->end - earliest;

	if (sample->weight <= room)
		return left;
	return MIN((uint64_t)((double)left / (double)sample->weight * (double)room), room);
}

static int compare_ticks(const void *left, const void *right)
{
	const struct tick *a = left, *b = right;

	return COMPARE(a->thread, b->thread)	 ?:
		       COMPARE(a->time, b->time) ?:
						   COMPARE(a->stack, b->stack);
}

struct ticks ticks_make(const struct export_source *source)
{
	const struct profile *profile = source->profile;
	bool are_spans = source->selection->is_span;
	struct ticks ticks = { .weight = NS_PER_MS };

	if (source->selection->measure == NO_ID)
		return ticks;
	AUTO_VECTOR weighed_vector samples = list_samples(source);
	/*
	 * How far each thread is from its next tick. Unsampled time has one more, which all threads
	 * share: thousands of them may each have too little for a tick.
	 */
	AUTO_FREE uint64_t *distances = memory_new_array(uint64_t, profile->threads.count + 1);
	size_t most = 2 * samples.count + profile->threads.count + MOST_SPREAD_TICKS + 1;

	choose_weight(&ticks, profile, &samples, are_spans);
	for (size_t thread = 0; thread <= profile->threads.count; thread++)
		distances[thread] = ticks.weight - ticks.weight / 2;
	vector_for_each(sample, &samples) {
		uint32_t thread = profile->contexts.items[sample->what.context].thread;
		bool is_unsampled = export_is_unsampled(profile, sample->what.stack);
		uint64_t *lacking = &distances[is_unsampled ? profile->threads.count : thread];
		uint64_t left = sample->weight;

		/* Only weights whose sum overflows could make more than the most. */
		for (; left >= *lacking && ticks.all.count < most; *lacking = ticks.weight) {
			uint64_t time = sample->end;

			left -= *lacking;
			if (are_spans || is_unsampled)
				time -= time_before_end(sample, left,
							source->selection->interval.from);
			vector_push(&ticks.all, (struct tick){ time, thread, sample->what.stack });
		}
		*lacking -= MIN(left, *lacking);
	}
	vector_sort(&ticks.all, compare_ticks);
	return ticks;
}
