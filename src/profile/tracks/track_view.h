/* A table and graphs of a sampler's readings. The sampler's descriptor lists its views. */
#pragma once

#include "profile/query/selection.h"

#define VIEW_MAX_GRAPHS 3

/*
 * A graph of the sum of all of a sampler's tracks of one name: levels as they are, amounts per
 * second, and events counted. Where no amount covers a time there is no reading, so a sampler
 * writes the zeros of a series that is drawn.
 */
struct graph_description {
	const char *title;
	const char *series;
	const char *unit;	 /* as shown: "B", "W", "%", "/s", or NULL for a plain number */
	double scale;		 /* from a level, or an amount per second, to that unit; 0 is 1 */
	const char *split_by;	 /* a label: each of its values has a graph, and is its title */
	const char *short_title; /* where the title has more than nine letters */
	const char *counted;	 /* what a plain number counts, for the scale: "threads" */
};

struct track_view {
	const char *name; /* for --view */
	const char *about;
	/* For the selection's interval; a table with threads in it follows the filter's. */
	struct table (*make)(const struct selection *selection, const struct filter *filter);
	struct graph_description graphs[VIEW_MAX_GRAPHS]; /* up to the first without a series */
	bool ignores_threads;
};
