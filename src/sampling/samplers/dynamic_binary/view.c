/* The binaries that were loaded, in order of time. */
#include "base/clock.h"
#include "profile/tracks/readings.h"
#include "profile/tracks/track_view.h"

static const struct column columns[] = {
	{ "time_s", "Time", COLUMN_REAL },	 { "binary", "Binary", COLUMN_TEXT },
	{ "start", "Start", COLUMN_ADDRESS },	 { "size", "Size", COLUMN_COUNT },
	{ "build_id", "Build ID", COLUMN_TEXT }, { "process", "Process", COLUMN_TEXT },
};

static struct table make(const struct selection *selection, UNUSED const struct filter *filter)
{
	const struct profile *profile = selection->profile;
	struct table table = TABLE_OF(columns);

	profile_for_each_track(track, profile) {
		if (!track_is(track, "itt", "loaded"))
			continue;
		struct point_range loads = track_points_in(track, selection->interval);
		uint64_t size;
		bool has_size = text_to_unsigned(track_label(track, "size"), &size);

		for (const struct track_point *load = loads.first; load != loads.end; load++) {
			struct cell *cells =
				table_add_row(&table, map64_pair(profile_track_id(profile, track),
								 load - track->points.items));

			*cells++ = cell_real(clock_seconds(load->time));
			*cells++ = cell_text(track_label(track, "binary"));
			*cells++ = cell_integer(load->value);
			*cells++ = has_size ? cell_integer((int64_t)size) : cell_empty();
			*cells++ = cell_text(track_label(track, "build_id"));
			*cells++ = cell_text(track_label(track, "process"));
		}
	}
	table_sort(&table, 0, false);
	return table;
}

const struct track_view loaded_view = {
	.name = "loaded",
	.about = "binaries loaded over time",
	.make = make,
	.graphs = { { "Binaries loaded", "loaded", .short_title = "Binaries",
		      .counted = "binaries" } },
	.ignores_threads = true,
};
