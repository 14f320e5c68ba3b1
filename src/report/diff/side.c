#include "report/diff/side.h"

#include "base/clock.h"
#include "profile/heap/heap.h"
#include "profile/query/call_graph.h"

struct side_sum side_sum_with(struct side_sum sum, uint64_t unsampled)
{
	sum.weight += unsampled;
	sum.unsampled += unsampled;
	return sum;
}

static double squares_of(const struct selection *selection, const struct tally_entry *entry)
{
	struct amount amount = entry->amount;

	if (selection->heap)
		return heap_measure_variance(
			profile_measure(selection->profile, selection->measure), entry->what.stack,
			amount.weight);
	return selection->is_span ? amount_even_squares(amount) : entry->squares;
}

static void add_amount(struct side_sum *sum, struct amount amount, double squares,
		       bool is_unsampled)
{
	if (is_unsampled) {
		*sum = side_sum_with(*sum, amount.weight);
		return;
	}
	sum->samples += amount.samples;
	sum->weight += amount.weight;
	sum->squares += squares;
}

static bool has_caller_in_row(const struct call_tree *tree, struct call_node node,
			      const uint32_t *row_of)
{
	call_tree_for_each_outwards(at, tree, call_tree_caller(tree, node))
		if (row_of[call_tree_function(tree, at)] == row_of[call_tree_function(tree, node)])
			return true;
	return false;
}

/* `members` has the number of functions in each row. */
static void add_shared_totals(struct side *side, const struct call_graph *graph,
			      const uint32_t *row_of, const uint32_t *members)
{
	const struct call_tree *tree = graph->mask.tree;

	vector_for_each(sum, &graph->nodes) {
		for (struct call_node at = sum->node; at.call != NO_CALL;
		     at.call = tree->calls.items[at.call].outer) {
			uint32_t row = row_of[call_tree_function(tree, at)];

			if (row != NO_ID && members[row] > 1 &&
			    !has_caller_in_row(tree, at, row_of))
				side->rows.items[row].total += sum->total;
		}
	}
}

/* A sample counts once in a row's total, even where several of its functions are on the stack. */
static void add_totals(struct side *side, const struct call_graph *graph, const struct row_map *map)
{
	const uint32_t *row_of = map->of_function.items;
	AUTO_FREE uint32_t *members = memory_new_array(uint32_t, map->row_count);
	bool any_shared = false;

	for (uint32_t function = 0; function < graph->function_count; function++)
		if (row_of[function] != NO_ID && graph->functions[function].total)
			any_shared |= ++members[row_of[function]] > 1;
	for (uint32_t function = 0; function < graph->function_count; function++)
		if (row_of[function] != NO_ID && members[row_of[function]] == 1)
			side->rows.items[row_of[function]].total +=
				graph->functions[function].total;
	if (any_shared)
		add_shared_totals(side, graph, row_of, members);
}

/*
 * By context, whether its unsampled time may be that of a chosen thread. Time of an unknown thread
 * is recorded under tid 0, and that of an unknown process under pid 0. The caller frees it.
 */
static bool *find_hiding_places(const struct profile *profile, const bool *chosen)
{
	bool *places = memory_new_array(bool, profile_context_count(profile));
	AUTO_MAP64 struct map64 pids = { 0 };

	map64_set(&pids, 0, 1);
	for (size_t i = 0; i < profile_context_count(profile); i++) {
		uint32_t process = profile_thread_of(profile, i)->process;

		if (chosen[i])
			map64_set(&pids, profile_process(profile, process)->pid, 1);
	}
	for (size_t i = 0; i < profile_context_count(profile); i++) {
		const struct thread_record *thread = profile_thread_of(profile, i);
		uint32_t pid = profile_process(profile, thread->process)->pid;

		places[i] = chosen[i] || (!thread->tid && map64_get(&pids, pid) != NO_ID);
	}
	return places;
}

void side_add(struct side *side, const struct selection *selection, const struct filter *filter,
	      const struct row_map *map)
{
	const struct profile *profile = selection->profile;
	AUTO_CALL_GRAPH struct call_graph graph = call_graph_make(selection, filter);
	AUTO_FREE bool *hiding_places = find_hiding_places(profile, graph.mask.contexts);

	side->is_time = selection->is_time;
	side->is_span = selection->is_span;
	side->is_bytes = selection->is_bytes;
	side->lacks_counts = selection->lacks_counts;
	side->heap = selection->heap;
	if (selection->is_wait &&
	    text_to_unsigned(profile_fact(profile, FACT_LOOK_PERIOD_MS), &side->look_period))
		side->look_period *= NS_PER_MS;
	vector_extend(&side->rows, map->row_count, 0);
	entry_run_for_each(entry, selection_start_run(selection, TALLY_SQUARES)) {
		uint32_t row = map->of_function.items[entry->function];
		bool is_unsampled = entry->node.unsampled;

		if (is_unsampled && hiding_places[entry->what.context])
			add_amount(&side->unseen, entry->amount, 0, true);
		if (row == NO_ID || !filter_mask_counts(&graph.mask, entry))
			continue;
		double squares = squares_of(selection, entry);

		add_amount(&side->rows.items[row], entry->amount, squares, is_unsampled);
		add_amount(&side->all, entry->amount, squares, is_unsampled);
	}
	add_totals(side, &graph, map);
}

void side_add_unsampled(struct side *side, uint32_t row, uint64_t time)
{
	side->unseen = side_sum_with(side->unseen, time);
	if (row == NO_ID)
		return;
	side->all = side_sum_with(side->all, time);
	side->rows.items[row] = side_sum_with(side->rows.items[row], time);
	side->rows.items[row].total += time;
}

void side_free(struct side *side)
{
	vector_free(&side->rows);
}

double side_sum_sample_weight(const struct side_sum *sum)
{
	return sum->weight > sum->unsampled ?
		       sum->squares / (double)(sum->weight - sum->unsampled) :
		       0;
}

static uint64_t less(uint64_t whole, uint64_t part)
{
	return whole - MIN(part, whole);
}

static struct side_sum sum_without(const struct side_sum *whole, const struct side_sum *part)
{
	uint64_t weight = less(whole->weight, part->weight);
	uint64_t unsampled = less(whole->unsampled, part->unsampled);

	return (struct side_sum){ less(whole->samples, part->samples), weight, unsampled,
				  (double)less(weight, unsampled) * side_sum_sample_weight(whole),
				  less(whole->total, part->total) };
}

struct side side_without(const struct side *whole, const struct side *part)
{
	struct side rest = { whole->scale,
			     .all = sum_without(&whole->all, &part->all),
			     .is_time = whole->is_time,
			     .is_span = whole->is_span,
			     .is_bytes = whole->is_bytes,
			     .lacks_counts = whole->lacks_counts,
			     .look_period = whole->look_period,
			     .unseen = sum_without(&whole->unseen, &part->unseen),
			     .heap = whole->heap };

	for (size_t row = 0; row < whole->rows.count; row++)
		vector_push(&rest.rows,
			    row < part->rows.count ?
				    sum_without(&whole->rows.items[row], &part->rows.items[row]) :
				    whole->rows.items[row]);
	return rest;
}
