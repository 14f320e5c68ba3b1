#include "profile/query/selection.h"

#include "base/clock.h"
#include "base/sort.h"
#include "profile/heap/heap.h"
#include "profile/store.h"

const char *const axis_titles[AXIS_COUNT] = { "Threads", "Binaries", "Functions" };

/* The wait sampler starts and stops a moment apart from its threads' first and last waits. */
#define IDLE_SLACK (2 * NS_PER_MS)

static bool is_called(const struct profile *profile, const struct measure *measure,
		      const char *name)
{
	return !strcmp(profile_string(profile, measure->record.name), name);
}

/* In loops of their own, so that the processor can overlap the waits for memory. */
static void find_leaves(const struct profile *profile, struct tally_entry *entries, size_t count)
{
	const struct call_node *nodes = profile->tree.nodes.items;
	const struct call *calls = profile->tree.calls.items;

	for (size_t i = 0; i < count; i++)
		entries[i].node = nodes[entries[i].what.stack];
	for (size_t i = 0; i < count; i++)
		entries[i].function = calls[entries[i].node.call].function;
}

static void tally_live(struct selection *selection, struct measure *live)
{
	selection->why_unknown = heap_why_unknown(selection->profile, live, selection->interval);
	if (selection->why_unknown)
		return;
	live_blocks_tally(&live->live, &live->log, selection->interval, true, &selection->entries);
	find_leaves(selection->profile, selection->entries.items, selection->entries.count);
}

static void tally_measure(struct selection *selection, struct measure *measure)
{
	if (measure->record.heap == HEAP_LIVE) {
		tally_live(selection, measure);
		return;
	}
	if (!measure->record.is_span) {
		tally_make(&selection->tally, &measure->log, selection->interval,
			   selection->has_trends);
		return;
	}
	span_index_tally(&measure->index, &measure->log, selection->interval, &selection->entries);
	find_leaves(selection->profile, selection->entries.items, selection->entries.count);
}

struct entry_run selection_start_run(const struct selection *selection, enum tally_detail detail)
{
	bool is_stored =
		selection->is_span || selection->heap == HEAP_LIVE || selection->measure == NO_ID;

	if (detail == TALLY_TRENDS && !selection->has_trends)
		detail = TALLY_SUMS;
	return (struct entry_run){ selection, is_stored ? &selection->entries : NULL,
				   .made.detail = detail };
}

bool selection_next_run(struct entry_run *run)
{
	const struct selection *selection = run->selection;

	if (run->stored) {
		if (run->first || !run->stored->count)
			return false;
		run->first = run->stored->items;
		run->end = run->first + run->stored->count;
		return true;
	}
	size_t count =
		tally_read(&selection->tally,
			   &selection->profile->measures.items[selection->measure].log, &run->made);

	find_leaves(selection->profile, run->made.entries, count);
	run->first = run->made.entries;
	run->end = run->first + count;
	return count;
}

/* Its old time has other stretches, which this interval may divide. */
static void tally_runnable(struct selection *selection, struct measure *runnable)
{
	struct interval interval = selection->interval;

	selection->has_runnable =
		interval_length(coarse_time_widen(&runnable->log.coarse, interval)) ==
		interval_length(interval);
	if (selection->has_runnable)
		span_index_tally(&runnable->index, &runnable->log, interval, &selection->runnable);
}

/* `place` is where the entry's group is among the sums, from 1; or 0. */
static inline void add_to_group(tally_entries *sums, uint32_t *place,
				const struct tally_entry *entry, bool has_trend)
{
	if (!*place) {
		vector_push(sums, *entry);
		*place = sums->count;
		return;
	}
	struct tally_entry *restrict sum = &sums->items[*place - 1];

	amount_add(&sum->amount, entry->amount);
	if (has_trend)
		trend_add(sum->trend, entry->trend);
}

static void sum_groups(struct selection *selection)
{
	const struct profile *profile = selection->profile;
	const struct context *contexts = profile->contexts.items;
	AUTO_FREE uint32_t *threads = memory_new_array(uint32_t, profile->threads.count);
	AUTO_FREE uint32_t *functions = memory_new_array(uint32_t, profile->functions.count);
	bool has_trends = selection->has_trends;
	struct amount truncated = { 0 };
	uint64_t unsampled = 0;

	for (struct entry_run run = selection_start_run(selection, TALLY_TRENDS);
	     selection_next_run(&run);) {
		for (const struct tally_entry *entry = run.first; entry < run.end; entry++)
			memory_prefetch(&contexts[entry->what.context]);
		for (const struct tally_entry *entry = run.first; entry < run.end; entry++) {
			add_to_group(&selection->by_thread,
				     &threads[contexts[entry->what.context].thread], entry,
				     has_trends);
			add_to_group(&selection->by_function, &functions[entry->function], entry,
				     has_trends);
			truncated.samples += entry->amount.samples * entry->node.truncated;
			truncated.weight += entry->amount.weight * entry->node.truncated;
			unsampled += entry->amount.weight * entry->node.unsampled;
		}
	}
	vector_for_each(sum, &selection->by_thread)
		amount_add(&selection->all, sum->amount);
	selection->totals =
		(struct measure_totals){ selection->all.weight - unsampled, unsampled, truncated };
}

void selection_make(struct selection *selection, struct profile *profile, uint32_t measure,
		    struct interval interval)
{
	free(selection->why_unknown);
	*selection = (struct selection){ profile,
					 measure,
					 interval,
					 .has_trends = selection->has_trends,
					 .tally = selection->tally,
					 .entries = selection->entries,
					 .by_thread = selection->by_thread,
					 .by_function = selection->by_function,
					 .runnable = selection->runnable };
	selection->by_thread.count = selection->by_function.count = 0;
	selection->entries.count = selection->runnable.count = 0;
	wait_log_settle(&profile->waits, false);
	if (measure == NO_ID)
		return;
	struct measure *chosen = &profile->measures.items[measure];

	selection->interval = interval = coarse_time_widen(&chosen->log.coarse, interval);
	selection->lacks_times = chosen->record.lacks_times;
	selection->lacks_counts = chosen->record.lacks_counts;
	selection->is_coarse =
		!selection->lacks_times && interval.from < coarse_time_end(&chosen->log.coarse);
	tally_measure(selection, chosen);
	selection->heap = chosen->record.heap;
	selection->is_bytes = chosen->record.is_bytes || selection->heap == HEAP_ALLOCATED ||
			      selection->heap == HEAP_LIVE;
	selection->is_time = chosen->record.is_time;
	selection->is_span = chosen->record.is_span;
	selection->is_cpu_time =
		selection->is_time && !selection->is_span && !chosen->record.is_elapsed;
	selection->decimals = chosen->record.decimals;
	selection->is_wait = selection->is_span && is_called(profile, chosen, WAIT_MEASURE);
	vector_for_each(other, &profile->measures)
		if (selection->is_wait && other->record.is_span &&
		    is_called(profile, other, RUNNABLE_MEASURE))
			tally_runnable(selection, other);
	selection->time_on = measure_time_on(chosen, interval);
	sum_groups(selection);
}

void selection_prepare(struct profile *profile)
{
	vector_for_each(measure, &profile->measures) {
		tally_prepare(&measure->log);
		span_index_settle(&measure->index);
		live_blocks_settle(&measure->live);
	}
}

void selection_free(struct selection *selection)
{
	tally_free(&selection->tally);
	free(selection->why_unknown);
	selection->why_unknown = NULL;
	vector_free(&selection->entries);
	vector_free(&selection->by_thread);
	vector_free(&selection->by_function);
	vector_free(&selection->runnable);
}

struct cell selection_share(const struct selection *selection, uint64_t weight)
{
	return cell_percent(weight, selection->all.weight);
}

const char *selection_share_title(const struct selection *selection)
{
	if (selection->measure == NO_ID)
		return "Load%";
	if (selection->heap)
		return selection->heap == HEAP_LIVE ? "Live%" : "Alloc%";
	if (selection->is_span)
		return selection->is_wait ? "Wait%" : "Ready%";
	if (selection->is_bytes)
		return "Bytes%";
	return selection->is_time ? "Load%" : "Event%";
}

struct cell selection_cpu_share(const struct selection *selection, uint64_t weight)
{
	return selection->is_cpu_time ? cell_percent(weight, selection->time_on) : cell_empty();
}

struct cell selection_in_unit(const struct selection *selection, uint64_t weight)
{
	if (selection->is_bytes)
		return cell_bytes((int64_t)weight);
	return selection->is_time ? cell_real((double)weight / NS_PER_MS) :
				    cell_integer((int64_t)weight);
}

const char *selection_unit(const struct selection *selection)
{
	if (selection->heap || selection->is_bytes)
		return selection->is_bytes ? "" : " allocations";
	return selection->is_time ? " ms" : " events";
}

size_t key_vector_find(const key_vector *keys, uint64_t key)
{
	size_t index = 0;

	while (index < keys->count && keys->items[index] != key)
		index++;
	return index;
}

void selection_find_idle(const struct selection *selection, key_vector *threads)
{
	vector_for_each(sum, &selection->by_thread)
		if (selection->is_wait && sum->amount.samples <= 1 && sum->amount.weight &&
		    sum->amount.weight + IDLE_SLACK >= selection->time_on)
			vector_push(threads,
				    thread_dimension.key(selection->profile, sum->what.context));
	vector_sort_by_leading_key(threads);
}

struct selection selection_narrow(const struct selection *selection, const struct filter *filter)
{
	const struct profile *profile = selection->profile;
	AUTO_FILTER_MASK struct filter_mask mask = filter_mask_make(profile, filter);
	AUTO_FREE uint32_t *threads = memory_new_array(uint32_t, profile->threads.count);
	AUTO_FREE uint32_t *functions = memory_new_array(uint32_t, profile->functions.count);
	struct selection view = *selection;

	view.narrowed_by = filter;
	view.by_thread = view.by_function = (tally_entries){ 0 };
	entry_run_for_each(entry, selection_start_run(selection, TALLY_TRENDS)) {
		if (mask.stacks && !mask.stacks[entry->what.stack])
			continue;
		add_to_group(&view.by_thread,
			     &threads[profile->contexts.items[entry->what.context].thread], entry,
			     view.has_trends);
		if (mask.contexts[entry->what.context])
			add_to_group(&view.by_function, &functions[entry->function], entry,
				     view.has_trends);
	}
	return view;
}

void selection_view_free(struct selection *view)
{
	vector_free(&view->by_thread);
	vector_free(&view->by_function);
}

bool selection_is_emptied_by_code(const struct selection *selection, const struct filter *filter)
{
	AUTO_FILTER_MASK struct filter_mask mask = filter_mask_make(selection->profile, filter);
	bool threads_have_some = false;

	selection_for_each(entry, selection) {
		if (filter_mask_passes(&mask, entry->what))
			return false;
		threads_have_some |= filter_mask_counts(&mask, entry);
	}
	return threads_have_some;
}
