#include "profile/query/selection.h"

#include "base/clock.h"

const char *const axis_titles[AXIS_COUNT] = { "Threads", "Binaries", "Functions" };
const char *const grouping_names[GROUPING_COUNT] = { "thread", "process", "name", "cpu" };

/* The wait sampler starts and stops a moment apart from its threads' first and last waits. */
#define IDLE_SLACK (2 * NS_PER_MS)

static bool is_called(const struct profile *profile, const struct measure *measure,
		      const char *name)
{
	return !strcmp(profile_string(profile, measure->record.name), name);
}

static void tally_measure(struct measure *measure, struct interval interval, tally *result)
{
	if (measure->record.is_span)
		span_index_tally(&measure->index, &measure->log, interval, result);
	else
		sample_log_tally(&measure->log, interval, result);
}

/* Its old time has other stretches, which this interval may divide. */
static void tally_runnable(struct selection *selection, struct measure *runnable)
{
	struct interval interval = selection->interval;

	selection->has_runnable =
		interval_length(coarse_time_widen(&runnable->log.coarse, interval)) ==
		interval_length(interval);
	if (selection->has_runnable)
		tally_measure(runnable, interval, &selection->runnable);
}

void selection_make(struct selection *selection, struct profile *profile, uint32_t measure,
		    struct interval interval)
{
	*selection = (struct selection){ profile, measure, interval, .entries = selection->entries,
					 .runnable = selection->runnable };
	selection->entries.count = selection->runnable.count = 0;
	if (measure == NO_ID)
		return;
	struct measure *chosen = &profile->measures.items[measure];

	selection->interval = interval = coarse_time_widen(&chosen->log.coarse, interval);
	selection->is_coarse = interval.from < coarse_time_end(&chosen->log.coarse);
	tally_measure(chosen, interval, &selection->entries);
	selection->is_time = chosen->record.is_time;
	selection->is_span = chosen->record.is_span;
	selection->is_wait = selection->is_span && is_called(profile, chosen, WAIT_MEASURE);
	vector_for_each(other, &profile->measures)
		if (selection->is_wait && is_called(profile, other, RUNNABLE_MEASURE))
			tally_runnable(selection, other);
	selection->time_on = measure_time_on(chosen, interval);
	vector_for_each(entry, &selection->entries) {
		const struct call_node *node = profile_node(profile, entry->what.stack);

		entry->function = node->function;
		amount_add(&selection->all, entry->amount);
		if (node->truncated)
			selection->truncated_samples += entry->amount.samples;
	}
}

void selection_free(struct selection *selection)
{
	vector_free(&selection->entries);
	vector_free(&selection->runnable);
}

struct cell selection_share(const struct selection *selection, uint64_t weight)
{
	return cell_percent(weight, selection->all.weight);
}

struct cell selection_cpu_share(const struct selection *selection, uint64_t weight)
{
	return selection->is_time && !selection->is_span ?
		       cell_percent(weight, selection->time_on) :
		       cell_empty();
}

struct cell selection_in_unit(const struct selection *selection, uint64_t weight)
{
	return selection->is_time ? cell_real((double)weight / NS_PER_MS) :
				    cell_integer((int64_t)weight);
}

size_t key_vector_find(const key_vector *keys, uint64_t key)
{
	size_t index = 0;

	while (index < keys->count && keys->items[index] != key)
		index++;
	return index;
}

uint64_t grouping_key(const struct profile *profile, enum grouping grouping, uint32_t context)
{
	const struct context_record *where = &profile->contexts.items[context];
	const struct thread_record *thread = &profile->threads.items[where->thread];

	switch (grouping) {
	case GROUP_PROCESS:
		return thread->process;
	case GROUP_NAME:
		return profile->text_of_string.items[thread->name];
	case GROUP_CPU:
		return map64_pair(where->cpu, where->thread);
	default:
		return where->thread;
	}
}

void selection_find_idle(const struct selection *selection, key_vector *threads)
{
	const struct profile *profile = selection->profile;
	AUTO_FREE struct amount *sums = memory_new_array(struct amount, profile->threads.count);

	vector_for_each(entry, &selection->entries)
		amount_add(&sums[profile->contexts.items[entry->what.context].thread],
			   entry->amount);
	for (uint32_t thread = 0; selection->is_wait && thread < profile->threads.count; thread++)
		if (sums[thread].samples <= 1 && sums[thread].weight &&
		    sums[thread].weight + IDLE_SLACK >= selection->time_on)
			vector_push(threads, thread);
}

static struct map64 set_of(const key_vector *keys)
{
	struct map64 set = { 0 };

	if (keys)
		vector_for_each(key, keys)
			map64_set(&set, *key, 1);
	return set;
}

struct sieve sieve_make(const struct profile *profile, const struct filter *filter)
{
	const key_vector *const *picks = filter->picks;
	AUTO_MAP64 struct map64 threads = set_of(picks[AXIS_THREAD]);
	AUTO_MAP64 struct map64 binaries = set_of(picks[AXIS_BINARY]);
	AUTO_MAP64 struct map64 functions = set_of(picks[AXIS_FUNCTION]);
	AUTO_MAP64 struct map64 hidden = set_of(filter->hidden_threads);
	struct sieve sieve = { profile, memory_new_array(bool, profile->contexts.count),
			       memory_new_array(bool, profile->functions.count) };

	for (uint32_t id = 0; id < profile->contexts.count; id++)
		sieve.contexts[id] =
			(!picks[AXIS_THREAD] ||
			 map64_get(&threads, grouping_key(profile, filter->grouping, id)) !=
				 NO_ID) &&
			map64_get(&hidden, profile->contexts.items[id].thread) == NO_ID;
	for (uint32_t id = 0; id < profile->functions.count; id++) {
		uint32_t binary = profile->functions.items[id].binary;

		sieve.functions[id] =
			(!picks[AXIS_BINARY] || map64_get(&binaries, binary) != NO_ID) &&
			(!picks[AXIS_FUNCTION] || map64_get(&functions, id) != NO_ID);
	}
	return sieve;
}

void sieve_free(struct sieve *sieve)
{
	free(sieve->contexts);
	free(sieve->functions);
}

bool selection_is_emptied_by_code(const struct selection *selection, const struct filter *filter)
{
	AUTO_SIEVE struct sieve sieve = sieve_make(selection->profile, filter);
	bool threads_have_some = false;

	vector_for_each(entry, &selection->entries) {
		if (sieve_passes(&sieve, entry->what))
			return false;
		threads_have_some |= sieve.contexts[entry->what.context];
	}
	return threads_have_some;
}
