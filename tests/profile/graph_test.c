/* Graphs and summaries of tracks, in a run of 8 s whose sampler was off from 4 s to 6 s. */
#include "profile/tracks/graph.h"

#include "base/clock.h"
#include "profile/recorder.h"
#include "profile/store.h"
#include "profile/tracks/readings.h"
#include "support/errors.h"
#include "support/scratch.h"

#define MS NS_PER_MS
#define SECONDS 8

struct reading {
	const char *of;
	uint64_t time_ms;
	int64_t value;
	uint64_t span_ms;
};

static struct profile *make_run(enum series_kind kind, const struct reading *readings)
{
	struct profile *profile = scratch_keep(memory_new(struct profile));
	struct recorder recorder;

	profile_init(profile);
	recorder_init(&recorder);
	uint32_t sampler = recorder_string(&recorder, "mem");

	vector_push(&recorder.batch.states, (struct state_record){ 0, sampler, STATE_ON });
	vector_push(&recorder.batch.states, (struct state_record){ 4000 * MS, sampler, STATE_OFF });
	vector_push(&recorder.batch.states, (struct state_record){ 6000 * MS, sampler, STATE_ON });
	for (const struct reading *at = readings; at->of; at++) {
		struct series_description series = { "x", "", kind, { { "of", at->of } } };
		uint32_t id = recorder_series(&recorder, "mem", &series);

		vector_push(
			&recorder.batch.points,
			(struct point_record){ at->time_ms * MS, at->span_ms * MS, at->value, id });
	}
	AUTO_BATCH struct batch batch = recorder_take(&recorder, SECONDS * NS_PER_SECOND);

	assert_ok(profile_apply(profile, &batch));
	recorder_free(&recorder);
	return profile;
}

/* A column for each second, and a line for each graph. */
static const char *drawn(const struct profile *profile, const char *split_by)
{
	struct track_view view = { .graphs = { { "X", "x", .split_by = split_by } } };
	AUTO_VECTOR graph_vector graphs = { 0 };
	double values[SECONDS];
	char *text = NULL;

	graph_list(profile, &view, "mem", &graphs);
	vector_for_each(graph, &graphs) {
		graph_columns(graph, profile, profile_whole_run(profile), values, SECONDS);
		text_append(&text, "%s:", graph_title(graph));
		array_for_each(value, values)
			text_append(&text, " %s", *value < 0 ? "-" : scratch_text("%g", *value));
		text_append(&text, "\n");
	}
	return scratch_keep(text);
}

Test(graph, holds_levels_until_they_end_and_shows_the_peak_of_their_sum)
{
	const struct profile *profile =
		make_run(SERIES_LEVEL, (struct reading[]){ { "a", 1000, 10 },
							   { "a", 2200, 50 },
							   { "a", 2400, 10 },
							   { "b", 2500, 30 },
							   { "b", 3000, LEVEL_ENDED },
							   { "a", 7000, 0 },
							   { 0 } });
	AUTO_VECTOR span_vector on = sampler_spans(profile, "mem");
	struct levels levels =
		track_levels(profile->tracks.items, &on, (struct interval){ 2000 * MS, 7000 * MS });

	cr_assert_str_eq(drawn(profile, NULL), "X: - 10 50 10 - - - 0\n");
	cr_assert_str_eq(drawn(profile, "of"), "a: - 10 50 10 - - - 0\nb: - - 30 - - - - -\n");
	cr_assert(levels.min == 10 && levels.max == 50 && levels.last == 10);
	cr_assert_float_eq(levels.mean, 14, 1e-9);
}

Test(graph, spreads_amounts_over_their_spans)
{
	const struct profile *profile =
		make_run(SERIES_AMOUNT, (struct reading[]){ { "a", 2000, 10, 2000 },
							    { "b", 1500, 4, 500 },
							    { "a", 3000, 0, 1000 },
							    { 0 } });
	struct amounts amounts = track_amounts(profile->tracks.items, profile_whole_run(profile));

	cr_assert_str_eq(drawn(profile, NULL), "X: 5 13 0 - - - - -\n");
	cr_assert(amounts.sum == 10 && amounts.min_rate == 0 && amounts.max_rate == 5);
	cr_assert_float_eq(amounts.mean_rate, 10.0 / 3, 1e-9);
}

Test(graph, counts_events_and_tells_silence_from_being_off)
{
	const struct profile *profile =
		make_run(SERIES_EVENT,
			 (struct reading[]){
				 { "a", 1000, 99 }, { "b", 1999, 99 }, { "a", 7999, 99 }, { 0 } });

	cr_assert_str_eq(drawn(profile, NULL), "X: 0 2 0 0 - - 0 1\n");
}

Test(graph, formats_values_in_their_unit)
{
	static const struct {
		const char *unit, *text;
		double value;
	} cases[] = { { "B", "1.50 GiB", 1.5 * (1 << 30) },
		      { "W", "830 mW", 0.83 },
		      { "/s", "12.4k/s", 12400 },
		      { "%", "1200%", 1200 },
		      { NULL, "7", 7 } };

	array_for_each(example, cases) {
		struct graph graph = { &(struct graph_description){ .unit = example->unit } };
		struct number_text shown = graph_format(&graph, example->value);

		cr_assert_str_eq(shown.text, example->text);
	}
}
