#include "profile/query/call_graph.h"

#define LOOK_AHEAD 32

static void add_leaves(struct call_graph *graph)
{
	const struct call_tree *tree = &graph->selection->profile->tree;

	selection_for_each(entry, graph->selection) {
		uint32_t node = tree->node_of_stack.items[entry->what.stack];

		if (!graph->sieve.contexts[entry->what.context])
			continue;
		graph->totals[node] += entry->amount.weight;
		amount_add(&graph->functions[entry->function].called, entry->amount);
		if (entry->caller != NO_ID)
			amount_add(&graph->functions[entry->caller].caller, entry->amount);
	}
}

/* One pass in the order of the nodes is several times faster than a walk up from each stack. */
static void add_upwards(struct call_graph *graph)
{
	const struct call_node *nodes = graph->selection->profile->tree.nodes.items;
	struct function_sum *functions = graph->functions;
	uint64_t *totals = graph->totals;

	for (size_t id = graph->node_count - 1; id > ROOT_NODE; id--) {
		__builtin_prefetch(&totals[nodes[id - MIN(id, LOOK_AHEAD)].parent]);
		totals[nodes[id].parent] += totals[id];
		functions[nodes[id].function].total += totals[id] * nodes[id].first_of_function;
	}
}

struct call_graph call_graph_make(const struct selection *selection, const struct filter *filter)
{
	const struct profile *profile = selection->profile;
	struct call_graph graph = {
		.selection = selection,
		.sieve = sieve_make(profile, filter),
		.totals = memory_new_array(uint64_t, profile->tree.nodes.count),
		.node_count = profile->tree.nodes.count,
		.functions = memory_new_array(struct function_sum, profile->functions.count),
		.function_count = profile->functions.count,
	};

	add_leaves(&graph);
	add_upwards(&graph);
	return graph;
}

void call_graph_free(struct call_graph *graph)
{
	sieve_free(&graph->sieve);
	free(graph->totals);
	free(graph->functions);
	*graph = (struct call_graph){ 0 };
}

bool call_graph_lists(const struct call_graph *graph, uint32_t function)
{
	return function != TRUNCATED_FUNCTION &&
	       (graph->functions[function].total || graph->functions[function].called.samples) &&
	       graph->sieve.functions[function];
}

void function_cells(const struct profile *profile, uint32_t function, struct cell *cells)
{
	const struct function_record *record = &profile->functions.items[function];
	const struct binary_record *binary = &profile->binaries.items[record->binary];
	bool inlined = profile_function_is_inlined(profile, function);
	bool has_start =
		function != TRUNCATED_FUNCTION && record->naming != FUNCTION_NOT_FOUND && !inlined;

	cells[0] = cell_text(profile_function_name(profile, function));
	cells[1] = has_start ? cell_integer((int64_t)record->start) : cell_empty();
	cells[2] = cell_text(profile_string(profile, binary->name));
	cells[3] = cell_text(profile_string(profile, binary->folder));
	cells[4] = cell_text(inlined ? "yes" : NULL);
	cells[5] = cell_text(profile_function_variant(profile, function));
}
