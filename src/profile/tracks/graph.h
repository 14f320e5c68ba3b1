/* Turns a sampler's tracks into the columns of a graph, as its view describes it. */
#pragma once

#include "profile/tracks/track_view.h"

/* As on the timeline, and not the same as 0. */
#define GRAPH_NO_READING (-1.0)

/* Its texts belong to the view and the profile. */
struct graph {
	const struct graph_description *description;
	const char *sampler;
	const char *part; /* the value of the label that the description splits by, or NULL */
	bool counts;	  /* it is of events, so its values are counts and not peaks */
};

typedef VECTOR(struct graph) graph_vector;

/* Adds those of the view's graphs for which the sampler has tracks. */
void graph_list(const struct profile *profile, const struct track_view *view, const char *sampler,
		graph_vector *graphs);

/* Whether the track is one of those that the graph sums. */
bool graph_draws(const struct graph *graph, const struct track *track);

static inline const char *graph_title(const struct graph *graph)
{
	return graph->part && *graph->part ? graph->part : graph->description->title;
}

/*
 * Divides the view into columns as the timeline does. Each gets its peak level or rate, or its
 * count of events, in the graph's unit.
 */
void graph_columns(const struct graph *graph, const struct profile *profile, struct interval view,
		   double *values, size_t count);

/* A value with three digits and the graph's unit: "1.25 GiB", "830 mW", "12.4k/s". */
struct number_text graph_format(const struct graph *graph, double value);
