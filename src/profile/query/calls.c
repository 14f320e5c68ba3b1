#include "profile/query/calls.h"

#include "profile/store.h"

static const struct column calls_columns[] = {
	{ "is_called_pct", "Is Called %", COLUMN_PERCENT },
	{ "is_caller_pct", "Is Caller %", COLUMN_PERCENT },
	{ "called_samples", "Called Samples", COLUMN_COUNT },
	{ "caller_samples", "Caller Samples", COLUMN_COUNT },
	{ "total_pct", "Total%", COLUMN_PERCENT },
	FUNCTION_COLUMNS,
};

static const struct column neighbour_columns[] = {
	{ "calls_pct", "% of Calls", COLUMN_PERCENT },
	{ "samples", "Samples", COLUMN_COUNT },
	{ "total_pct", "Total%", COLUMN_PERCENT },
	{ "is_caller_pct", "Is Caller %", COLUMN_PERCENT },
	{ "is_called_pct", "Is Called %", COLUMN_PERCENT },
	FUNCTION_COLUMNS,
};

/* A function with the two weights that its row is ranked by. */
struct ranked {
	uint32_t function;
	uint64_t first;
	struct amount second;
};

typedef VECTOR(struct ranked) ranking;

static int compare_ranks(const void *a, const void *b)
{
	const struct ranked *left = a, *right = b;

	if (left->first != right->first)
		return COMPARE(right->first, left->first);
	if (left->second.weight != right->second.weight)
		return COMPARE(right->second.weight, left->second.weight);
	return COMPARE(left->function, right->function);
}

struct table calls_table(const struct call_graph *graph)
{
	const struct selection *selection = graph->selection;
	struct table table = TABLE_OF(calls_columns);
	AUTO_VECTOR ranking rows = { 0 };

	for (uint32_t id = 0; id < graph->function_count; id++)
		if (call_graph_lists(graph, id))
			vector_push(&rows,
				    (struct ranked){ id,
						     graph->functions[id].called.weight,
						     { .weight = graph->functions[id].total } });
	vector_sort(&rows, compare_ranks);
	vector_reserve(&table.cells, rows.count * table.column_count);
	vector_for_each(row, &rows) {
		const struct function_sum *sum = &graph->functions[row->function];
		struct cell *cells = table_add_row(&table, row->function);

		*cells++ = selection_share(selection, sum->called.weight);
		*cells++ = selection_share(selection, sum->caller.weight);
		*cells++ = cell_integer((int64_t)sum->called.samples);
		*cells++ = cell_integer((int64_t)sum->caller.samples);
		*cells++ = selection_share(selection, sum->total);
		function_cells(selection->profile, row->function, cells);
	}
	return table;
}

/* By function: the calls that it makes to the chosen one, and those that it gets from it. */
struct call_sums {
	uint32_t chosen;
	struct ranked *callers, *callees;
};

static inline void add_total(const struct call_sums *sums, uint32_t caller, const struct call *call,
			     uint64_t total)
{
	if (call->function == sums->chosen && caller != NO_ID)
		sums->callers[caller].first += total * call->first_of_call;
	if (caller == sums->chosen)
		sums->callees[call->function].first += total * call->first_of_call;
}

/* By all that passes through them: those within frames, and then those from frame to frame. */
static void sum_totals(const struct call_graph *graph, const struct call_sums *sums)
{
	const struct call_node *nodes = graph->mask.tree->nodes.items;
	const struct call *calls = graph->mask.tree->calls.items;

	for (size_t id = NO_CALL + 1; id < graph->mask.tree->calls.count; id++)
		add_total(sums, calls[calls[id].outer].function, &calls[id],
			  graph->call_totals[id]);
	vector_for_each(sum, &graph->nodes) {
		if (vector_last(&graph->nodes) - sum >= 2 * LOOK_AHEAD)
			memory_prefetch(&nodes[sum[2 * LOOK_AHEAD].node.parent]);
		add_total(sums, calls[nodes[sum->node.parent].call].function,
			  &calls[calls[sum->node.call].outermost], sum->total);
	}
}

/* By the samples in the callee itself. */
static void sum_samples(const struct call_graph *graph, const struct call_sums *sums)
{
	selection_for_each(entry, graph->selection) {
		uint32_t caller = call_tree_calling_function(graph->mask.tree, entry->node);
		bool is_called = entry->function == sums->chosen && caller != NO_ID;

		if (is_called && filter_mask_counts(&graph->mask, entry))
			amount_add(&sums->callers[caller].second, entry->amount);
		if (caller == sums->chosen && filter_mask_counts(&graph->mask, entry))
			amount_add(&sums->callees[entry->function].second, entry->amount);
	}
}

/* `sums` is by function, and is reordered. The shares are of these two weights. */
static void add_neighbours(struct table *table, const struct call_graph *graph, struct ranked *sums,
			   uint64_t all_calls, uint64_t total)
{
	const struct selection *selection = graph->selection;
	ranking rows = { sums };

	for (uint32_t other = 0; other < graph->function_count; other++)
		if (sums[other].first || sums[other].second.samples)
			sums[rows.count++] =
				(struct ranked){ other, sums[other].first, sums[other].second };
	vector_sort(&rows, compare_ranks);
	vector_reserve(&table->cells, rows.count * table->column_count);
	vector_for_each(row, &rows) {
		const struct function_sum *other = &graph->functions[row->function];
		struct cell *cells = table_add_row(table, row->function);

		*cells++ = cell_percent(row->second.weight, all_calls);
		*cells++ = cell_integer((int64_t)row->second.samples);
		*cells++ = cell_percent(row->first, total);
		*cells++ = selection_share(selection, other->caller.weight);
		*cells++ = selection_share(selection, other->called.weight);
		function_cells(selection->profile, row->function, cells);
	}
}

struct neighbours calls_both_neighbours(const struct call_graph *graph, uint32_t function)
{
	struct neighbours tables = { { TABLE_OF(neighbour_columns), TABLE_OF(neighbour_columns) } };

	if (function >= graph->function_count)
		return tables;
	const struct function_sum *chosen = &graph->functions[function];
	AUTO_FREE struct ranked *callers = memory_new_array(struct ranked, graph->function_count);
	AUTO_FREE struct ranked *callees = memory_new_array(struct ranked, graph->function_count);
	struct call_sums sums = { function, callers, callees };

	sum_totals(graph, &sums);
	sum_samples(graph, &sums);
	add_neighbours(&tables.of[CALLERS], graph, callers, chosen->called.weight, chosen->total);
	add_neighbours(&tables.of[CALLEES], graph, callees, chosen->caller.weight, chosen->total);
	return tables;
}

struct table calls_neighbours(const struct call_graph *graph, uint32_t function,
			      enum call_direction direction)
{
	struct neighbours tables = calls_both_neighbours(graph, function);

	table_free(&tables.of[direction == CALLERS ? CALLEES : CALLERS]);
	return tables.of[direction];
}
