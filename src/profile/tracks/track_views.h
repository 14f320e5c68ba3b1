/* The tables that are made from samplers' tracks: one file for each, and a row in the list. */
#pragma once

#include "profile/query/selection.h"

#define VIEW_MAX_SAMPLERS 2

struct track_view {
	const char *name; /* for --view */
	const char *about;
	const char *samplers[VIEW_MAX_SAMPLERS]; /* whose readings it shows */
	/* For the selection's interval; a table with threads in it follows the filter's. */
	struct table (*make)(const struct selection *selection, const struct filter *filter);
};

/* In the order of the samplers, and NULL after the last. */
const struct track_view *track_view_at(size_t index);

extern const struct track_view loaded_view;
