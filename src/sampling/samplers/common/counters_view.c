/* The counters of the pec and l2i samplers: a row for each event that a counter has counted. */
#include "base/clock.h"
#include "profile/tracks/readings.h"
#include "profile/tracks/track_view.h"

enum counter_column {
	COUNTER,
	EVENT,
	SUM,
	PER_MS,
	LOWEST,
	HIGHEST,
	PER_OTHER,
	PER_CYCLE,
	MIPS,
	CLOCK,
	COUNTED,
	SCOPE,
	NOTE,
};

static const struct column columns[] = {
	[COUNTER] = { "counter", "Counter", COLUMN_TEXT },
	[EVENT] = { "event", "Event", COLUMN_TEXT },
	[SUM] = { "sum", "Sum", COLUMN_COUNT },
	[PER_MS] = { "per_ms", "Per ms", COLUMN_RATIO },
	[LOWEST] = { "min", "Min", COLUMN_RATIO },
	[HIGHEST] = { "max", "Max", COLUMN_RATIO },
	[PER_OTHER] = { "per_other", "Per Other", COLUMN_RATIO },
	[PER_CYCLE] = { "per_cycle", "Per Cycle", COLUMN_RATIO },
	[MIPS] = { "mips", "MIPS", COLUMN_REAL },
	[CLOCK] = { "clock_mhz", "MHz", COLUMN_REAL },
	[COUNTED] = { "counted_pct", "Counted%", COLUMN_PERCENT },
	[SCOPE] = { "scope", "Scope", COLUMN_TEXT },
	[NOTE] = { "note", "Note", COLUMN_TEXT },
};

static bool is_count(const struct track *track)
{
	return track_is(track, "pec", "count") || track_is(track, "l2i", "count");
}

static bool has_label(const struct track *track, const char *key, const char *value)
{
	return !strcmp(track_label(track, key), value);
}

/* With or without modifiers, as in "cycles:u". */
static bool counts_event(const struct track *track, const char *event)
{
	const char *name = track_label(track, "event");

	return text_starts_with(name, event) && strchr(":", name[strlen(event)]);
}

/* The sum of another amount of the same counter and event. */
static uint64_t companion_sum(const struct selection *selection, const struct track *count,
			      const char *name)
{
	profile_for_each_track(track, selection->profile)
		if (track_is(track, count->sampler, name) &&
		    has_label(track, "title", track_label(count, "title")) &&
		    has_label(track, "note", track_label(count, "note")))
			return track_amounts(track, selection->interval).sum;
	return 0;
}

struct ratio {
	bool any;
	double dividend, divisor;
};

/* Over the readings that cover the same time in both. */
static struct ratio ratio_of(const struct track *dividend, const struct track *divisor,
			     struct interval interval)
{
	struct point_range a = track_points_in(dividend, interval);
	struct point_range b = track_points_in(divisor, interval);
	struct ratio ratio = { 0 };

	while (a.first != a.end && b.first != b.end) {
		int order = COMPARE(a.first->time, b.first->time);

		if (!order) {
			ratio.any = true;
			ratio.dividend += (double)a.first->value;
			ratio.divisor += (double)b.first->value;
		}
		a.first += order <= 0;
		b.first += order >= 0;
	}
	return ratio;
}

/* Empty unless that counter counted one and the same event, for the same scope, beside it. */
static struct cell per_counter(const struct selection *selection, const struct track *count,
			       const char *counter)
{
	struct ratio found = { 0 };

	profile_for_each_track(track, selection->profile) {
		if (track == count || !is_count(track) || !has_label(track, "counter", counter) ||
		    !has_label(track, "scope", track_label(count, "scope")))
			continue;
		struct ratio ratio = ratio_of(count, track, selection->interval);

		if (ratio.any && found.any)
			return cell_empty();
		if (ratio.any)
			found = ratio;
	}
	return found.divisor > 0 ? cell_real(found.dividend / found.divisor) : cell_empty();
}

static struct cell note_of(struct table *table, const struct track *track, int64_t sum, bool scaled)
{
	AUTO_FREE char *note = text_copy(track_label(track, "note"));

	if (scaled)
		text_append(&note, "%sscaled", *note ? "; " : "");
	if (*track_label(track, "scaled_unit"))
		text_append(&note, "%s%.6g %s", *note ? "; " : "",
			    (double)sum * strtod(track_label(track, "scale"), NULL),
			    track_label(track, "scaled_unit"));
	return *note ? table_text(table, "%s", note) : cell_empty();
}

static void add_row(struct table *table, const struct selection *selection,
		    const struct track *track, struct amounts amounts)
{
	struct cell *cells = table_add_row(table, profile_track_id(selection->profile, track));
	uint64_t enabled = companion_sum(selection, track, "enabled");
	uint64_t missed = companion_sum(selection, track, "missed");

	cells[COUNTER] = cell_text(track_label(track, "counter"));
	cells[EVENT] = cell_text(track_label(track, "event"));
	cells[SUM] = cell_integer(amounts.sum);
	if (amounts.covered) {
		cells[PER_MS] = cell_real(amounts.mean_rate / 1000);
		cells[LOWEST] = cell_real(amounts.min_rate / 1000);
		cells[HIGHEST] = cell_real(amounts.max_rate / 1000);
	}
	if (has_label(track, "counter", "perfcounter1"))
		cells[PER_OTHER] = per_counter(selection, track, "perfcounter2");
	if (has_label(track, "counter", "perfcounter2"))
		cells[PER_OTHER] = per_counter(selection, track, "perfcounter1");
	cells[PER_CYCLE] = per_counter(selection, track, "cycles");
	if (amounts.covered && counts_event(track, "instructions"))
		cells[MIPS] = cell_real(amounts.mean_rate / 1e6);
	if (enabled && counts_event(track, "cycles"))
		cells[CLOCK] = cell_real((double)amounts.sum * NS_PER_US / (double)enabled);
	cells[COUNTED] = cell_percent(enabled - MIN(enabled, missed), enabled);
	cells[SCOPE] = cell_text(track_label(track, "scope"));
	cells[NOTE] = note_of(table, track, amounts.sum, missed);
}

/* In the order of the settings, whenever each was first counted. */
static struct table make(const struct selection *selection, UNUSED const struct filter *filter)
{
	static const char *const order[] = {
		"perfcounter1",	  "perfcounter2",	"cycles",
		"l2perfcounter1", "l2perfcounter2",	"l2perfcounter3",
		"l2perfcounter4", "intercperfcounter1", "intercperfcounter2",
	};
	struct table table = TABLE_OF(columns);

	array_for_each(counter, order) {
		profile_for_each_track(track, selection->profile) {
			if (!is_count(track) || !has_label(track, "counter", *counter))
				continue;
			struct amounts amounts = track_amounts(track, selection->interval);

			if (amounts.count)
				add_row(&table, selection, track, amounts);
		}
	}
	return table;
}

const struct track_view counters_view = {
	.name = "counters",
	.about = "totals, rates and ratios of the performance counters",
	.make = make,
	.graphs = { { "Counter", "count", "/s", .split_by = "title" } },
	.ignores_threads = true,
};
