#include "profile/query/load_rows.h"

#include "base/sort.h"
#include "profile/query/call_graph.h"
#include "profile/query/own_callers.h"
#include "profile/store.h"

static uint32_t row_index(struct load_rows *sums, uint64_t key)
{
	uint32_t index = map64_intern(&sums->row_of_key, key, sums->rows.count);

	if (index == sums->rows.count)
		vector_push(&sums->rows, (struct load_row){ .key = key });
	return index;
}

static uint32_t thread_row_index(struct load_rows *sums, uint32_t context)
{
	const struct thread_record *thread = profile_thread_of(sums->profile, context);
	uint32_t index = row_index(sums, sums->grouping->key(sums->profile, context));
	struct load_row *row = &sums->rows.items[index];
	size_t counted = sums->counted_threads.count;

	if (row->has_member)
		row->several_processes |=
			thread->process != profile_thread_of(sums->profile, row->context)->process;
	if (!row->thread_count)
		row->context = context;
	row->has_member = true;
	/* The number 0 stands for any threads of a process, so it is not one more of them. */
	if (thread->tid)
		map64_set(&sums->counted_threads, map64_pair(index, thread->id), 1);
	row->thread_count += sums->counted_threads.count - counted;
	return index;
}

/* `member` is a context on the thread axis, and a function on the others. */
static uint32_t member_row_index(struct load_rows *sums, uint32_t member)
{
	if (sums->axis == AXIS_THREAD)
		return thread_row_index(sums, member);
	if (sums->axis == AXIS_BINARY)
		return row_index(sums, sums->profile->functions.items[member].binary);
	return row_index(sums, member);
}

static void add_to_row(struct load_row *row, struct amount amount, const float *trend)
{
	amount_add(&row->self, amount);
	trend_add(row->trend.parts, trend);
}

static bool keep_same_threads(const struct filter *a, const struct filter *b)
{
	if (!filter_narrows_threads(a) && !filter_narrows_threads(b))
		return true;
	return a->picks[AXIS_THREAD] == b->picks[AXIS_THREAD] && a->grouping == b->grouping &&
	       a->hidden_threads == b->hidden_threads && a->objects == b->objects;
}

/* The selection's sums by thread or by function will do where the filter asks nothing finer. */
static struct entry_run fewest_entries(const struct load_rows *sums, const struct filter *filter)
{
	const struct selection *selection = sums->selection;
	struct entry_run run = selection_start_run(selection, TALLY_TRENDS);
	bool splits_threads = sums->grouping->splits_threads || filter_splits_threads(filter);
	const struct filter *of_sums = selection->narrowed_by ?: &(struct filter){ 0 };

	if (filter->under != of_sums->under)
		return run;
	if (sums->axis == AXIS_THREAD && !filter_narrows_code(filter) && !splits_threads)
		run.stored = &selection->by_thread;
	if (sums->axis != AXIS_THREAD && keep_same_threads(filter, of_sums))
		run.stored = &selection->by_function;
	return run;
}

static void sum_samples(struct load_rows *sums, const struct filter *filter)
{
	const struct profile *profile = sums->profile;
	bool by_thread = sums->axis == AXIS_THREAD;
	AUTO_FILTER_MASK struct filter_mask mask = filter_mask_make(profile, filter);
	struct entry_run entries = fewest_entries(sums, filter);
	/* Sums by thread have each context once, and a large machine has a million contexts. */
	bool members_recur = entries.stored != &sums->selection->by_thread;
	AUTO_VECTOR id_vector row_of_member = { 0 };

	if (members_recur)
		vector_extend(&row_of_member,
			      by_thread ? profile->contexts.count : profile->functions.count, 0xff);
	entry_run_for_each(entry, entries) {
		uint32_t function = entry->function;
		uint32_t member = by_thread ? entry->what.context : function;

		if (!filter_mask_counts(&mask, entry) || !mask.functions[function])
			continue;
		uint32_t unknown = NO_ID,
			 *row = members_recur ? &row_of_member.items[member] : &unknown;

		if (*row == NO_ID)
			*row = member_row_index(sums, member);
		add_to_row(&sums->rows.items[*row], entry->amount, entry->trend);
	}
}

/* It is the thread's as a whole, so it has no meaning where only some code is picked. */
static void sum_runnable(struct load_rows *sums, const struct filter *filter)
{
	sums->has_runnable = sums->selection->has_runnable && !filter_narrows_code(filter) &&
			     !filter->under && !filter->objects &&
			     filter->rows != DIMENSION_OBJECT &&
			     !(filter->picks[AXIS_THREAD] && filter->grouping == DIMENSION_OBJECT);
	AUTO_FILTER_MASK struct filter_mask mask = filter_mask_make(sums->profile, filter);

	vector_for_each(entry, &sums->selection->runnable) {
		if (!sums->has_runnable || !mask.contexts[entry->what.context])
			continue;
		uint32_t index = thread_row_index(sums, entry->what.context);

		sums->rows.items[index].runnable += entry->amount.weight;
	}
}

static void sum_totals(struct load_rows *sums, const struct filter *filter)
{
	AUTO_CALL_GRAPH struct call_graph graph = call_graph_make_brief(sums->selection, filter);

	sums->own_callers = own_callers_find(sums->selection, filter);
	for (uint32_t function = 0; function < graph.function_count; function++) {
		if (!call_graph_lists(&graph, function))
			continue;
		uint32_t index = row_index(sums, function);

		sums->rows.items[index].total = graph.functions[function].total;
	}
}

struct rank {
	uint64_t value;
	const struct load_row *row;
};

/* By weight and then total, largest first, and then by key. Each sort keeps the order of equals. */
static void sort_rows(struct load_rows *sums)
{
	AUTO_VECTOR VECTOR(struct rank) ranks = { 0 };
	typeof(sums->rows) sorted = { 0 };

	vector_reserve(&ranks, sums->rows.count);
	vector_for_each(row, &sums->rows)
		vector_push(&ranks, (struct rank){ row->key, row });
	vector_sort_by_leading_key(&ranks);
	vector_for_each(rank, &ranks)
		rank->value = ~rank->row->total;
	vector_sort_by_leading_key(&ranks);
	vector_for_each(rank, &ranks)
		rank->value = ~rank->row->self.weight;
	vector_sort_by_leading_key(&ranks);
	vector_reserve(&sorted, ranks.count);
	vector_for_each(rank, &ranks)
		vector_push(&sorted, *rank->row);
	vector_free(&sums->rows);
	sums->rows = sorted;
}

/* Returns how many rows became the last one. */
static size_t merge_small_rows(struct load_rows *sums, double threshold)
{
	double least = threshold / 100 * (double)sums->selection->all.weight;
	size_t kept = vector_partition_point(&sums->rows, (double)it->self.weight >= least);
	size_t small = sums->rows.count - kept;
	struct load_row merged = { .key = MERGED_ROW_KEY };

	if (small < 2)
		return 0;
	for (size_t i = kept; i < sums->rows.count; i++) {
		add_to_row(&merged, sums->rows.items[i].self, sums->rows.items[i].trend.parts);
		merged.runnable += sums->rows.items[i].runnable;
	}
	sums->rows.count = kept;
	vector_push(&sums->rows, merged);
	return small;
}

/* For as many rows as there are as a rule, since growing to thousands takes as long as summing. */
static void make_room(struct load_rows *sums)
{
	size_t rows = sums->axis == AXIS_THREAD	  ? sums->selection->by_thread.count :
		      sums->axis == AXIS_FUNCTION ? sums->selection->by_function.count :
						    0;

	vector_reserve(&sums->rows, rows);
	map64_reserve(&sums->row_of_key, rows);
	map64_reserve(&sums->counted_threads, sums->axis == AXIS_THREAD ? rows : 0);
}

struct load_rows load_rows_make(const struct selection *selection, const struct filter *filter,
				enum axis axis, double threshold)
{
	struct load_rows sums = { selection, selection->profile, axis, dimension_at(filter->rows) };

	make_room(&sums);
	sum_samples(&sums, filter);
	if (axis == AXIS_FUNCTION)
		sum_totals(&sums, filter);
	else if (axis == AXIS_THREAD && selection->is_wait)
		sum_runnable(&sums, filter);
	sort_rows(&sums);
	sums.merged = merge_small_rows(&sums, threshold);
	return sums;
}

void load_rows_free(struct load_rows *sums)
{
	vector_free(&sums->rows);
	vector_free(&sums->own_callers);
	map64_free(&sums->row_of_key);
	map64_free(&sums->counted_threads);
}
