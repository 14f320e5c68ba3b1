#include "report/export/ticks.h"

#include "base/clock.h"
#include "profile/query/sample_list.h"

/* Spans and unsampled time get ticks by their length. Ticks grow rather than pass this many. */
#define MOST_SPREAD_TICKS 1000000
/* A sum stands for many samples, so the mean weight would leave the lesser stacks out. */
#define MOST_TICKS_OF_SUMS 100000

static void choose_weight(struct ticks *ticks, const struct selection *selection,
			  const sample_list *samples)
{
	const struct profile *profile = selection->profile;
	uint64_t sampled = 0, unsampled = 0, count = 0;

	vector_for_each(sample, samples) {
		uint64_t *sum = profile_stack_is_unsampled(profile, sample->what.stack) ?
					&unsampled :
					&sampled;

		*sum += MIN(sample->weight, UINT64_MAX - *sum);
		count += sum == &sampled;
	}
	if (selection->is_span)
		ticks->weight = (sampled / MOST_SPREAD_TICKS / NS_PER_MS + 1) * NS_PER_MS;
	else if (selection->lacks_times)
		ticks->weight = sampled / MOST_TICKS_OF_SUMS + 1;
	else if (count)
		ticks->weight = sampled / count;
	ticks->weight = MAX(ticks->weight, unsampled / MOST_SPREAD_TICKS + 1);
	vector_for_each(sample, samples)
		ticks->resampled |= sample->weight != ticks->weight &&
				    !profile_stack_is_unsampled(profile, sample->what.stack);
}

/*
 * How long before its end a sample's tick lies, if `left` of its weight comes after the tick.
 * Unsampled time can be that of many threads, and is then pressed into the time that there is.
 */
static uint64_t time_before_end(const struct listed_sample *sample, uint64_t left,
				uint64_t earliest)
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
	AUTO_VECTOR sample_list samples =
		sample_list_make(source->profile, source->selection, source->filter);
	/*
	 * How far each thread is from its next tick. Unsampled time has one more, which all threads
	 * share: thousands of them may each have too little for a tick.
	 */
	AUTO_FREE uint64_t *distances =
		memory_new_array(uint64_t, profile_thread_count(profile) + 1);
	size_t most = 2 * samples.count + profile_thread_count(profile) + MOST_SPREAD_TICKS + 1;

	choose_weight(&ticks, source->selection, &samples);
	for (size_t thread = 0; thread <= profile_thread_count(profile); thread++)
		distances[thread] = ticks.weight - ticks.weight / 2;
	vector_for_each(sample, &samples) {
		uint32_t thread = profile_context(profile, sample->what.context).thread;
		bool is_unsampled = profile_stack_is_unsampled(profile, sample->what.stack);
		uint64_t *lacking =
			&distances[is_unsampled ? profile_thread_count(profile) : thread];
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
