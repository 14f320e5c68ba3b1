/*
 * A selection summed over the call tree, and by function. The filter's threads and `under` narrow
 * the samples; its binaries and functions choose rows. So a function's total always includes the
 * libraries that it calls.
 */
#pragma once

#include "profile/query/selection.h"

struct function_sum {
	struct amount called; /* it was executing */
	struct amount caller; /* it had called the function that was executing */
	uint64_t total; /* the weight in which it was anywhere on the stack, once for each sample */
};

struct node_sum {
	struct call_node node;
	uint64_t total;
};

typedef VECTOR(struct node_sum) node_sums;

struct call_graph {
	const struct selection *selection;
	struct filter_mask mask;
	uint64_t *call_totals; /* by call of the tree: the weight of all that passes through it */
	node_sums nodes;       /* the same by node; any with none may be left out */
	struct function_sum *functions; /* by id */
	size_t function_count;
};

/* The selection must outlive the graph. */
struct call_graph call_graph_make(const struct selection *selection, const struct filter *filter);

/* The same without `nodes`, which is faster. */
struct call_graph call_graph_make_brief(const struct selection *selection,
					const struct filter *filter);

void call_graph_free(struct call_graph *graph);

#define AUTO_CALL_GRAPH CLEANUP(call_graph_free)

/* Whether the function has a row: it was on a stack, and the filter allows it. */
bool call_graph_lists(const struct call_graph *graph, uint32_t function);

/* The columns that end every table of functions, and their cells. */
/* clang-format off */
#define LANGUAGE_COLUMN { "language", "Language", COLUMN_TEXT }
#define FUNCTION_COLUMNS \
	{ "function", "Function", COLUMN_TEXT }, { "start", "Function Start", COLUMN_ADDRESS }, \
	{ "binary", "In Binary", COLUMN_TEXT }, { "path", "Path of Binary", COLUMN_TEXT }, \
	{ "inlined", "Inlined", COLUMN_TEXT }, { "variant", "Variant", COLUMN_TEXT }, \
	LANGUAGE_COLUMN
/* clang-format on */
#define FUNCTION_COLUMN_COUNT 7

void function_cells(const struct profile *profile, uint32_t function, struct cell *cells);

/* Empty for [truncated] and [unsampled], which are no code. */
struct cell language_cell(const struct profile *profile, uint32_t binary);
