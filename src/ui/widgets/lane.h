/* One graph of the Tracks screen, or the reason why a sampler has none. */
#pragma once

#include "profile/tracks/graph.h"
#include "ui/app.h"

struct lane {
	const struct track_view *view; /* whose table goes with it */
	struct graph graph;
	const char *note; /* stands in the graph's place; or NULL */
	bool unavailable; /* and the note says why */
	enum style colour;
	struct rect area; /* where it was last drawn */
};

typedef VECTOR(struct lane) lane_vector;

/* Replaces the lanes with those of every sampler that is enabled or has readings. */
void lanes_list(const struct profile *profile, lane_vector *lanes);

/* The same for a lane as long as the profile lives. */
uint64_t lane_key(const struct lane *lane, const struct profile *profile);

/* In one row it has a short name beside it. In more it has a heading and a scale too. */
void lane_draw(const struct lane *lane, const struct app *app, enum style name_style);
