/* System calls: a row for each call, of all threads or of the picked ones. */
#include "base/clock.h"
#include "profile/tracks/task_rows.h"

#define LOST_KEY UINT64_MAX

enum call_column {
	CALL,
	COUNT,
	PER_SECOND,
	TIME,
	THREADS,
	BITS,
};

static const struct column columns[] = {
	[CALL] = { "syscall", "System Call", COLUMN_TEXT },
	[COUNT] = { "count", "Count", COLUMN_COUNT },
	[PER_SECOND] = { "per_s", "Per s", COLUMN_REAL },
	[TIME] = { "time_ms", "Time ms", COLUMN_REAL },
	[THREADS] = { "threads", "Threads", COLUMN_COUNT },
	[BITS] = { "bits", "Bits", COLUMN_ID },
};

/* The cells of the track's call, which are added if it has none yet. */
static struct cell *cells_for(struct table *table, struct map64 *rows,
			      const struct profile *profile, const struct track *track)
{
	const char *name = track_label(track, "syscall");
	uint64_t key = map64_pair(profile_find_text(profile, name),
				  profile_find_text(profile, track_label(track, "bits")));
	uint32_t row = map64_intern(rows, key, table->rows.count);

	if (row == table->rows.count) {
		struct cell *cells = table_add_row(table, key);

		cells[CALL] = cell_text(name);
		cells[COUNT] = cell_integer(0);
		cells[THREADS] = cell_integer(0);
		cells[BITS] = track_number_label(track, "bits");
	}
	return table_cells(table, row);
}

static void add_track(struct cell *cells, const struct track *track, int64_t sum)
{
	if (track_is(track, "swi", "time")) {
		double before = cells[TIME].kind == CELL_REAL ? cells[TIME].real : 0;

		cells[TIME] = cell_real(before + (double)sum / NS_PER_MS);
		return;
	}
	cells[COUNT].integer = (int64_t)((uint64_t)cells[COUNT].integer + (uint64_t)sum);
	if (!*track_label(track, "tid"))
		cells[THREADS] = cell_empty();
	else if (cells[THREADS].kind == CELL_INTEGER)
		cells[THREADS].integer++;
}

static struct amounts total_of(const struct selection *selection, const char *name)
{
	profile_for_each_track(track, selection->profile)
		if (track_is(track, "swi", name))
			return track_amounts(track, selection->interval);
	return (struct amounts){ 0 };
}

static struct table make(const struct selection *selection, const struct filter *filter)
{
	const struct profile *profile = selection->profile;
	uint64_t covered = total_of(selection, "all_calls").covered;
	int64_t lost = total_of(selection, "lost").sum;
	AUTO_MAP64 struct map64 picks = task_rows_picks(profile, filter);
	struct table table = TABLE_OF(columns);
	AUTO_MAP64 struct map64 rows = { 0 };

	profile_for_each_track(track, profile) {
		if ((!track_is(track, "swi", "calls") && !track_is(track, "swi", "time")) ||
		    (filter->picks[AXIS_THREAD] && !task_rows_is_picked(&picks, track)))
			continue;
		int64_t sum = track_amounts(track, selection->interval).sum;

		if (sum)
			add_track(cells_for(&table, &rows, profile, track), track, sum);
	}
	if (lost && !filter->picks[AXIS_THREAD]) {
		struct cell *cells = table_add_row(&table, LOST_KEY);

		cells[CALL] = cell_text("[lost]");
		cells[COUNT] = cell_integer(lost);
	}
	for (size_t row = 0; covered && row < table.rows.count; row++) {
		struct cell *cells = table_cells(&table, row);

		cells[PER_SECOND] =
			cell_real((double)cells[COUNT].integer / clock_seconds(covered));
	}
	table_sort(&table, COUNT, true);
	return table;
}

const struct track_view system_calls_view = {
	.name = "syscalls",
	.about = "how many of each system call, and how long they took",
	.make = make,
	.graphs = { { "System calls", "all_calls", "/s", .short_title = "Syscalls" } },
};
