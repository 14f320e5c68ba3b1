#include "profile/query/call_graph.h"

#include "profile/query/node_set.h"
#include "profile/store.h"

static void add_leaves(struct call_graph *graph, uint64_t *totals, struct node_set reached)
{
	const struct call_tree *tree = graph->mask.tree;

	for (struct entry_run run = selection_start_run(graph->selection, TALLY_SUMS);
	     selection_next_run(&run);) {
		for (const struct tally_entry *entry = run.first; entry < run.end; entry++) {
			if (run.end - entry > LOOK_AHEAD) {
				memory_prefetch(&totals[entry[LOOK_AHEAD].what.stack]);
				memory_prefetch(&tree->nodes.items[entry[LOOK_AHEAD].node.parent]);
			}
			if (!filter_mask_counts(&graph->mask, entry))
				continue;
			uint32_t caller = call_tree_calling_function(tree, entry->node);

			node_set_add(reached, entry->what.stack);
			totals[entry->what.stack] += entry->amount.weight;
			amount_add(&graph->functions[entry->function].called, entry->amount);
			if (caller != NO_ID)
				amount_add(&graph->functions[caller].caller, entry->amount);
		}
	}
}

/* One pass in the order of the nodes is several times faster than a walk up from each stack. */
static void add_upwards(struct call_graph *graph, uint64_t *totals, const id_vector *reached,
			bool lists_nodes)
{
	const struct call_node *nodes = graph->mask.tree->nodes.items;
	const uint32_t *ids = reached->items;
	uint64_t *of_call = graph->call_totals;

	vector_reserve(&graph->nodes, lists_nodes ? reached->count : 0);
	for (size_t i = 0; i < reached->count; i++) {
		struct node_sum sum = { nodes[ids[i]], totals[ids[i]] };

		if (i + 4 * LOOK_AHEAD < reached->count) {
			memory_prefetch(&nodes[ids[i + 4 * LOOK_AHEAD]]);
			memory_prefetch(&totals[ids[i + 4 * LOOK_AHEAD]]);
			memory_prefetch(&totals[nodes[ids[i + 2 * LOOK_AHEAD]].parent]);
		}
		totals[ids[i]] = 0;
		totals[sum.node.parent] += sum.total;
		of_call[sum.node.call] += sum.total;
		if (lists_nodes)
			graph->nodes.items[graph->nodes.count++] = sum;
	}
	totals[ROOT_NODE] = 0;
}

static void add_outwards(struct call_graph *graph)
{
	const struct call *calls = graph->mask.tree->calls.items;
	uint64_t *totals = graph->call_totals;

	for (size_t id = graph->mask.tree->calls.count; id-- > NO_CALL + 1;) {
		totals[calls[id].outer] += totals[id];
		graph->functions[calls[id].function].total +=
			totals[id] * calls[id].first_of_function;
	}
}

/* The profile lends the totals by node, which would take longer to fault in than to sum. */
static struct call_graph sum(const struct selection *selection, const struct filter *filter,
			     bool lists_nodes)
{
	const struct profile *profile = selection->profile;
	node_totals *totals = profile->lent_totals;
	struct call_graph graph = {
		.selection = selection,
		.mask = filter_mask_make(profile, filter),
		.call_totals = memory_new_array(uint64_t, profile->tree.calls.count),
		.functions = memory_new_array(struct function_sum, profile->functions.count),
		.function_count = profile->functions.count,
	};
	struct node_set leaves = node_set_make(&profile->tree);

	vector_extend(totals, profile->tree.nodes.count, 0);
	add_leaves(&graph, totals->items, leaves);
	AUTO_VECTOR id_vector reached = node_set_close(leaves);

	add_upwards(&graph, totals->items, &reached, lists_nodes);
	add_outwards(&graph);
	return graph;
}

struct call_graph call_graph_make(const struct selection *selection, const struct filter *filter)
{
	return sum(selection, filter, true);
}

struct call_graph call_graph_make_brief(const struct selection *selection,
					const struct filter *filter)
{
	return sum(selection, filter, false);
}

void call_graph_free(struct call_graph *graph)
{
	filter_mask_free(&graph->mask);
	free(graph->call_totals);
	free(graph->nodes.items);
	free(graph->functions);
	*graph = (struct call_graph){ 0 };
}

bool call_graph_lists(const struct call_graph *graph, uint32_t function)
{
	return (graph->functions[function].total || graph->functions[function].called.samples) &&
	       graph->mask.functions[function];
}

struct cell language_cell(const struct profile *profile, uint32_t binary)
{
	const struct binary_record *record = &profile->binaries.items[binary];

	if (binary == NO_BINARY || (record->kind == BINARY_ANONYMOUS &&
				    !strcmp(profile_binary_name(profile, binary), UNSAMPLED)))
		return cell_empty();
	return cell_text(language_id(record->language));
}

void function_cells(const struct profile *profile, uint32_t function, struct cell *cells)
{
	const struct function_record *record = &profile->functions.items[function];
	const struct binary_record *binary = &profile->binaries.items[record->binary];
	bool inlined = profile_function_is_inlined(profile, function);
	bool has_start = profile_function_is_code(profile, function) &&
			 record->naming != FUNCTION_NOT_FOUND && !inlined &&
			 binary->language == LANGUAGE_NATIVE &&
			 (record->start || !profile_is_foreign(profile));

	cells[0] = cell_text(profile_function_name(profile, function));
	cells[1] = has_start ? cell_integer((int64_t)record->start) : cell_empty();
	cells[2] = cell_text(profile_binary_label(profile, record->binary));
	cells[3] = cell_text(profile_string(profile, binary->folder));
	cells[4] = cell_text(inlined ? "yes" : NULL);
	cells[5] = cell_text(profile_function_variant(profile, function));
	cells[6] = language_cell(profile, record->binary);
}
