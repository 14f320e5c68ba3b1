/* Presses of keys and buttons, and touches, in order of time. */
#include "base/clock.h"
#include "profile/tracks/readings.h"
#include "profile/tracks/track_view.h"

static const struct column columns[] = {
	{ "time_s", "Time", COLUMN_REAL },
	{ "kind", "Kind", COLUMN_TEXT },
	{ "device", "Device", COLUMN_TEXT },
};

static struct table make(const struct selection *selection, UNUSED const struct filter *filter)
{
	struct table table = TABLE_OF(columns);

	for (uint32_t id = 0; id < profile_track_count(selection->profile); id++) {
		const struct track *track = profile_track(selection->profile, id);

		if (!track_is(track, "bup", "press") && !track_is(track, "bup", "overrun"))
			continue;
		struct point_range presses = track_points_in(track, selection->interval);

		for (const struct track_point *at = presses.first; at != presses.end; at++) {
			struct cell *row =
				table_add_row(&table, map64_pair(id, at - track->points.items));

			*row++ = cell_real(clock_seconds(at->time));
			*row++ = cell_text(track_label(track, "kind"));
			*row++ = cell_text(track_label(track, "device"));
		}
	}
	table_sort(&table, 0, false);
	return table;
}

const struct track_view input_view = {
	.name = "input",
	.about = "when keys, buttons and touches came",
	.make = make,
	.graphs = { { "Presses", "press", .counted = "presses" } },
	.ignores_threads = true,
};
