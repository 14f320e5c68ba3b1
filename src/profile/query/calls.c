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
			vector_push(&rows, (struct ranked){ id, graph->functions[id].called.weight,
							    graph->functions[id].total });
	vector_sort(&rows, compare_ranks);
	vector_for_each(row, &rows) {
		const struct function_sum *sum = &graph->functions[row->function];
		struct cell *cells = table_add_row(&table, row->function);

		*cells++ = selection_share(selection, sum->called.weight);
		*cells++ = selection_share(selection, sum->caller.weight);
		*cells++ = cell_integer((int64_t)sum->called.samples);
		*cells++ = cell_integer((int64_t)sum->caller.samples);
		*cells++ = selection_share(selection, sum->total.weight);
		function_cells(selection->profile, row->function, cells);
	}
	return table;
}

/* Ranks each call by all that passes through it, then by the samples in the callee itself. */
static ranking rank_calls(const struct call_graph *graph, uint32_t function,
			  enum call_direction direction)
{
	const struct call_node *nodes = graph->selection->profile->tree.nodes.items;
	AUTO_MAP64 struct map64 row_of_function = { 0 };
	ranking rows = { 0 };

	vector_for_each(sum, &graph->nodes) {
		const struct call_node *node = &nodes[sum->node];
		uint32_t caller = nodes[node->parent].function;

		if (node->parent == ROOT_NODE ||
		    function != (direction == CALLERS ? node->function : caller))
			continue;
		uint32_t other = direction == CALLERS ? caller : node->function;
		uint32_t index = map64_intern(&row_of_function, other, rows.count);

		vector_extend(&rows, index + 1, 0);
		rows.items[index].function = other;
		amount_add(&rows.items[index].second, sum->self);
		if (node->first_of_call)
			rows.items[index].first += sum->total.weight;
	}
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

	vector_for_each(row, &rows) {
		const struct function_sum *other = &graph->functions[row->function];
		struct cell *cells = table_add_row(&table, row->function);

		*cells++ = cell_percent(row->second.weight, all_calls);
		*cells++ = cell_integer((int64_t)row->second.samples);
		*cells++ = cell_percent(row->first, chosen->total.weight);
		*cells++ = selection_share(selection, other->caller.weight);
		*cells++ = selection_share(selection, other->called.weight);
		function_cells(selection->profile, row->function, cells);
	}
	return table;
}
