#include "profile/query/calls.h"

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

/* The nodes that stand for the function's calls. No branch, since none could be predicted. */
static id_vector find_calls(const struct call_graph *graph, uint32_t function,
			    enum call_direction direction)
{
	const struct call_node *nodes = graph->selection->profile->tree.nodes.items;
	uint32_t *found = memory_resize(NULL, graph->node_count, sizeof(*found));
	size_t count = 0;

	for (uint32_t id = ROOT_NODE + 1; id < graph->node_count; id++) {
		found[count] = id;
		count += (direction == CALLERS ? nodes[id].function : nodes[id].caller) == function;
	}
	return (id_vector){ found, count, graph->node_count };
}

/* Ranks each call by all that passes through it, then by the samples in the callee itself. */
static ranking rank_calls(const struct call_graph *graph, uint32_t function,
			  enum call_direction direction)
{
	const struct call_node *nodes = graph->selection->profile->tree.nodes.items;
	AUTO_VECTOR id_vector calls = find_calls(graph, function, direction);
	AUTO_FREE struct ranked *sums = memory_new_array(struct ranked, graph->function_count);
	ranking rows = { 0 };

	vector_for_each(id, &calls) {
		uint32_t other = direction == CALLERS ? nodes[*id].caller : nodes[*id].function;

		if (other != NO_ID)
			sums[other].first += graph->totals[*id] * nodes[*id].first_of_call;
	}
	selection_for_each(entry, graph->selection)
		if ((direction == CALLERS ? entry->function : entry->caller) == function &&
		    entry->caller != NO_ID && graph->sieve.contexts[entry->what.context])
			amount_add(&sums[direction == CALLERS ? entry->caller : entry->function]
					    .second,
				   entry->amount);
	for (uint32_t other = 0; other < graph->function_count; other++)
		if (sums[other].first || sums[other].second.samples)
			vector_push(&rows, (struct ranked){ other, sums[other].first,
							    sums[other].second });
	vector_sort(&rows, compare_ranks);
	return rows;
}

struct table calls_neighbours(const struct call_graph *graph, uint32_t function,
			      enum call_direction direction)
{
	const struct selection *selection = graph->selection;
	struct table table = TABLE_OF(neighbour_columns);

	if (function >= graph->function_count)
		return table;
	const struct function_sum *chosen = &graph->functions[function];
	uint64_t all_calls = direction == CALLERS ? chosen->called.weight : chosen->caller.weight;
	AUTO_VECTOR ranking rows = rank_calls(graph, function, direction);

	vector_reserve(&table.cells, rows.count * table.column_count);
	vector_for_each(row, &rows) {
		const struct function_sum *other = &graph->functions[row->function];
		struct cell *cells = table_add_row(&table, row->function);

		*cells++ = cell_percent(row->second.weight, all_calls);
		*cells++ = cell_integer((int64_t)row->second.samples);
		*cells++ = cell_percent(row->first, chosen->total);
		*cells++ = selection_share(selection, other->caller.weight);
		*cells++ = selection_share(selection, other->called.weight);
		function_cells(selection->profile, row->function, cells);
	}
	return table;
}
