#include "report/export/ticks.h"

#include "base/clock.h"
#include "base/sort.h"

/* Spans get a tick each millisecond, unless that would make more than this many. */
#define MOST_SPAN_TICKS 1000000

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
	AUTO_SIEVE struct sieve sieve = sieve_make(source->profile, source->filter);
	AUTO_VECTOR spans_under_way unfinished = { 0 };
	weighed_vector samples = { 0 };

	sample_log_settle(log);
	for (size_t i = sample_log_position(log, interval.from);
	     i < log->samples.count && log->samples.items[i].time < interval.to; i++) {
		struct weighed sample = { log->samples.items[i].time, sample_log_weight(log, i),
					  log->keys.items[log->samples.items[i].key] };

		if (selection->is_span)
			sample.weight = MIN(sample.weight, sample.end - interval.from);
		if (sieve_passes(&sieve, sample.what))
			vector_push(&samples, sample);
	}
	if (selection->is_span)
		span_index_under_way(&measure->index, log, interval.to, &unfinished);
	vector_for_each(span, &unfinished)
		if (sieve_passes(&sieve, log->keys.items[span->key]))
			vector_push(&samples,
				    (struct weighed){ interval.to,
						      MIN(span->elapsed, interval_length(interval)),
						      log->keys.items[span->key] });
	return samples;
}

static void choose_weight(struct ticks *ticks, const weighed_vector *samples, bool are_spans)
{
	uint64_t total = 0;

	vector_for_each(sample, samples)
		total += MIN(sample->weight, UINT64_MAX - total);
	if (are_spans)
		ticks->weight = (total / MOST_SPAN_TICKS / NS_PER_MS + 1) * NS_PER_MS;
	else
		ticks->weight = MAX(total / MAX(samples->count, 1), 1);
	vector_for_each(sample, samples)
		ticks->resampled |= sample->weight != ticks->weight;
}

struct ticks ticks_make(const struct export_source *source)
{
	const struct profile *profile = source->profile;
	bool are_spans = source->selection->is_span;
	struct ticks ticks = { .weight = NS_PER_MS };

	if (source->selection->measure == NO_ID)
		return ticks;
	AUTO_VECTOR weighed_vector samples = list_samples(source);
	/* How far each thread is from its next tick. */
	AUTO_FREE uint64_t *lacking = memory_new_array(uint64_t, profile->threads.count);
	size_t most = 2 * samples.count + profile->threads.count + MOST_SPAN_TICKS;

	if (samples.count)
		choose_weight(&ticks, &samples, are_spans);
	for (size_t thread = 0; thread < profile->threads.count; thread++)
		lacking[thread] = ticks.weight - ticks.weight / 2;
	vector_for_each(sample, &samples) {
		uint32_t thread = profile->contexts.items[sample->what.context].thread;
		uint64_t left = sample->weight;

		/* Only weights whose sum overflows could make more than the most. */
		for (; left >= lacking[thread] && ticks.all.count < most;
		     lacking[thread] = ticks.weight) {
			left -= lacking[thread];
			vector_push(&ticks.all,
				    (struct tick){ thread, sample->end - (are_spans ? left : 0),
						   sample->what.stack });
		}
		lacking[thread] -= MIN(left, lacking[thread]);
	}
	vector_sort_by_leading_key(&ticks.all);
	return ticks;
}
