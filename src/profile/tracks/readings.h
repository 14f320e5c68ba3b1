/* What a track says about an interval. Nothing is interpolated: every figure was read. */
#pragma once

#include "profile/profile.h"

bool track_is(const struct track *track, const char *sampler, const char *name);

struct point_range {
	const struct track_point *first, *end;
};

/* The points whose time is in the interval. An amount counts where its span ends. */
struct point_range track_points_in(const struct track *track, struct interval interval);
