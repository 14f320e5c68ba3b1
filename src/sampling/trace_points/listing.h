/* The table of trace points that `pitop events` prints. */
#pragma once

#include "base/error.h"
#include "base/table.h"

struct event_query {
	const char *root;    /* put before /proc and /sys; "" but in tests */
	const char *catalog; /* only this one, by name or path; or NULL for all that is known */
	/*
	 * A part of a name, an alias, an equivalent or a description; a shell pattern for a name;
	 * a catalog's code; or any trace point. NULL for all.
	 */
	const char *pattern;
};

/*
 * Sets the table, which owns its texts, and adds each distinct reason for an event being
 * unavailable or missing to `reasons`.
 */
struct error *event_listing_make(const struct event_query *query, struct table *table,
				 text_list *reasons);
