/* Each power source on its own: they overlap, so there is no total. */
#include "base/clock.h"
#include "profile/tracks/readings.h"
#include "profile/tracks/track_view.h"

/* A counter moves in steps, which would pass for power in the sliver at the end of a run. */
#define SHORTEST_SPAN (50 * NS_PER_MS)
#define MICRO_PER_MILLI 1000

static const struct column columns[] = {
	{ "source", "Source", COLUMN_TEXT },	   { "mean_mw", "Mean mW", COLUMN_REAL },
	{ "min_mw", "Min mW", COLUMN_REAL },	   { "max_mw", "Max mW", COLUMN_REAL },
	{ "energy_mj", "Energy mJ", COLUMN_REAL }, { "battery_hours", "Hours Left", COLUMN_REAL },
};

static struct amounts without_sliver(const struct track *track, struct interval interval)
{
	struct point_range range = track_points_in(track, interval);

	if (range.end - range.first > 1 && range.end[-1].span < SHORTEST_SPAN &&
	    range.end[-2].span >= SHORTEST_SPAN && range.end[-2].time < range.end[-1].time)
		interval.to = range.end[-1].time;
	return track_amounts(track, interval);
}

static struct cell hours_left(const struct selection *selection, const char *source,
			      double microwatts)
{
	AUTO_VECTOR span_vector on = sampler_spans(selection->profile, "pwr");

	profile_for_each_track(track, selection->profile) {
		if (!track_is(track, "pwr", "reserve") ||
		    strcmp(track_label(track, "source"), source) != 0)
			continue;
		struct levels reserve = track_levels(track, &on, selection->interval);

		if (reserve.count && microwatts > 0)
			return cell_real((double)reserve.last / microwatts);
	}
	return cell_empty();
}

static struct table make(const struct selection *selection, UNUSED const struct filter *filter)
{
	const struct profile *profile = selection->profile;
	struct table table = TABLE_OF(columns);

	profile_for_each_track(track, profile) {
		if (!track_is(track, "pwr", "energy"))
			continue;
		struct amounts energy = track_amounts(track, selection->interval);
		struct amounts steady = without_sliver(track, selection->interval);
		const char *source = track_label(track, "source");

		if (!energy.covered)
			continue;
		struct cell *cells = table_add_row(&table, profile_track_id(profile, track));

		*cells++ = cell_text(source);
		*cells++ = cell_real(energy.mean_rate / MICRO_PER_MILLI);
		*cells++ = cell_real(MIN(steady.min_rate, energy.mean_rate) / MICRO_PER_MILLI);
		*cells++ = cell_real(MAX(steady.max_rate, energy.mean_rate) / MICRO_PER_MILLI);
		*cells++ = cell_real((double)energy.sum / MICRO_PER_MILLI);
		*cells++ = hours_left(selection, source, energy.mean_rate);
	}
	table_sort(&table, table_find_column(&table, "mean_mw"), true);
	return table;
}

const struct track_view power_view = {
	.name = "power",
	.about = "power and energy by source",
	.make = make,
	.graphs = { { "Power", "energy", "W", 1e-6, "source" } },
	.ignores_threads = true,
};
