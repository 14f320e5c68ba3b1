#include "profile/query/call_graph.h"

/* Two passes in the order of the nodes are several times faster than a walk up from each stack. */
static void place_nodes(struct call_graph *graph, uint32_t *places)
{
	const struct call_tree *tree = &graph->selection->profile->tree;
	const struct call_node *nodes = tree->nodes.items;
	size_t count = 1;

	vector_for_each(entry, &graph->selection->entries)
		if (graph->sieve.contexts[entry->what.context])
			places[tree->node_of_stack.items[entry->what.stack]] = 1;
	for (size_t node = tree->nodes.count - 1; node > ROOT_NODE; node--) {
		count += places[node];
		if (places[node])
			places[nodes[node].parent] = 1;
	}
	places[ROOT_NODE] = 0;
	vector_reserve(&graph->nodes, count);
	vector_push(&graph->nodes, (struct node_sum){ ROOT_NODE });
	for (uint32_t node = ROOT_NODE + 1; node < tree->nodes.count; node++) {
		if (!places[node])
			continue;
		places[node] = graph->nodes.count;
		graph->nodes.items[graph->nodes.count++] =
			(struct node_sum){ node, places[nodes[node].parent] };
	}
}

static void sum_nodes(struct call_graph *graph)
{
	const struct call_tree *tree = &graph->selection->profile->tree;
	AUTO_FREE uint32_t *places = memory_new_array(uint32_t, tree->nodes.count);

	place_nodes(graph, places);
	vector_for_each(entry, &graph->selection->entries) {
		uint32_t place = places[tree->node_of_stack.items[entry->what.stack]];

		if (graph->sieve.contexts[entry->what.context])
			amount_add(&graph->nodes.items[place].self, entry->amount);
	}
}

struct call_graph call_graph_make(const struct selection *selection, const struct filter *filter)
{
	const struct profile *profile = selection->profile;
	const struct call_node *nodes = profile->tree.nodes.items;
	struct call_graph graph = {
		.selection = selection,
		.sieve = sieve_make(profile, filter),
		.functions = memory_new_array(struct function_sum, profile->functions.count),
		.function_count = profile->functions.count,
	};

	sum_nodes(&graph);
	for (size_t i = graph.nodes.count - 1; i > 0; i--) {
		struct node_sum *sum = &graph.nodes.items[i];
		const struct call_node *node = &nodes[sum->node];

		amount_add(&sum->total, sum->self);
		amount_add(&graph.nodes.items[sum->parent].total, sum->total);
		amount_add(&graph.functions[node->function].called, sum->self);
		if (node->first_of_function)
			amount_add(&graph.functions[node->function].total, sum->total);
		if (node->parent != ROOT_NODE)
			amount_add(&graph.functions[nodes[node->parent].function].caller,
				   sum->self);
	}
	return graph;
}

void call_graph_free(struct call_graph *graph)
{
	sieve_free(&graph->sieve);
	vector_free(&graph->nodes);
	free(graph->functions);
	*graph = (struct call_graph){ 0 };
}

bool call_graph_lists(const struct call_graph *graph, uint32_t function)
{
	return function != TRUNCATED_FUNCTION &&
	       (graph->functions[function].total.samples ||
		graph->functions[function].total.weight) &&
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
