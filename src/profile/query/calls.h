/* The function-call tables. Their row keys are function ids. */
#pragma once

#include "profile/query/call_graph.h"

enum call_direction {
	CALLERS,
	CALLEES
};

/* Every function, with how often it was executing and how often it was the caller. */
struct table calls_table(const struct call_graph *graph);

/* The functions that call the given one, or that it calls. NO_ID gives no rows. */
struct table calls_neighbours(const struct call_graph *graph, uint32_t function,
			      enum call_direction direction);

struct neighbours {
	struct table of[CALLEES + 1];
};

/* Both of those, for the cost of one. */
struct neighbours calls_both_neighbours(const struct call_graph *graph, uint32_t function);
