#include "profile/query/unsampled.h"

#include "profile/store.h"
#include "profile/tracks/readings.h"

static uint64_t sampled_weight(const struct sample_log *log, struct interval interval)
{
	size_t first = sample_log_position(log, interval.from);
	size_t end = sample_log_position(log, interval.to);
	uint64_t weight = 0;

	if (!log->weights.count && first >= log->coarse.amounts.count)
		return (end - first) * log->common_weight;
	for (size_t i = first; i < end; i++)
		weight += sample_log_weight(log, i);
	return weight;
}

struct unsampled unsampled_in(const struct profile *profile, const struct measure *measure,
			      struct interval interval)
{
	if (strcmp(profile_string(profile, measure->record.name), "cpu") != 0)
		return (struct unsampled){ 0 };
	vector_for_each(track, &profile->tracks) {
		if (!track_is(track, "gpp", "cpu_time"))
			continue;
		struct point_range points = track_points_in(track, interval);

		if (points.first == points.end)
			break;
		struct interval covered = { points.first->time -
						    MIN(points.first->span, points.first->time),
					    points.end[-1].time };
		uint64_t counted = track_amounts(track, interval).sum;
		uint64_t explained =
			sampled_weight(&measure->log, covered) +
			measure_losses(measure, (struct interval){ covered.from, interval.to })
					.lost *
				measure->log.common_weight;

		return (struct unsampled){ counted, counted - MIN(explained, counted) };
	}
	return (struct unsampled){ 0 };
}
