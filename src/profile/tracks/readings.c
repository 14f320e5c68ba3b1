#include "profile/tracks/readings.h"

bool track_is(const struct track *track, const char *sampler, const char *name)
{
	return !strcmp(track->description.name, name) && !strcmp(track->sampler, sampler);
}

struct point_range track_points_in(const struct track *track, struct interval interval)
{
	if (!track->points.count)
		return (struct point_range){ 0 };
	size_t first = vector_partition_point(&track->points, it->time < interval.from);
	size_t end = vector_partition_point(&track->points, it->time < interval.to);

	return (struct point_range){ track->points.items + first, track->points.items + end };
}
