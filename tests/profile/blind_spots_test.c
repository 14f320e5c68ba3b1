/* [unsampled] time and [truncated] stacks, in every query, against sums that the tests keep. */
#include "profile/blind_spot_tally.h"
#include "profile/history/history.h"
#include "profile/query/summary.h"
#include "profile/query/timeline.h"
#include "support/errors.h"
#include "support/made_blind_spots.h"

static struct made_profile made;
static struct selection selection;

static void set_up(void)
{
	made_profile_init(&made);
	made_profile_take_stacks(&made, 0, true);
}

static void tear_down(void)
{
	selection_free(&selection);
	made_profile_free(&made);
}

TestSuite(blind_spots, .init = set_up, .fini = tear_down);

static void select_all(uint64_t end)
{
	made_profile_flush(&made, end);
	selection_make(&selection, &made.profile, made.measure, profile_whole_run(&made.profile));
}

static struct cell cell_at(const struct table *table, const char *key_column, const char *key,
			   const char *column)
{
	for (size_t row = 0; row < table->rows.count; row++) {
		const struct cell *cells = table_cells(table, row);

		if (!strcmp(cells[table_find_column(table, key_column)].text, key))
			return cells[table_find_column(table, column)];
	}
	cr_assert_fail("no row %s", key);
	return cell_empty();
}

Test(blind_spots, the_summary_weighs_cut_stacks_and_counts_only_real_samples)
{
	for (uint64_t i = 0; i < 99; i++)
		made_profile_sample(&made, i, "a", "main work", NS_PER_MS);
	made_profile_sample(&made, 100, "a", "? work", 33 * NS_PER_MS);
	made_profile_unsampled(&made, 101, 0, 68 * NS_PER_MS);
	select_all(NS_PER_SECOND);
	AUTO_TABLE struct table summary = summary_table(&selection);

	cr_assert_eq(cell_at(&summary, "key", "samples", "value").integer, 100);
	cr_assert_eq(cell_at(&summary, "key", "truncated", "value").integer, 1);
	cr_assert_eq(cell_at(&summary, "key", "unsampled_ms", "value").integer, 68);
	cr_assert_float_eq(cell_at(&summary, "key", "complete_pct", "value").real, 75, 1e-9);
}

/* Returns the warnings of a run of this many milliseconds of each kind, joined. */
static char *warnings_of(uint64_t whole, uint64_t truncated, uint64_t unsampled)
{
	uint64_t from = made.profile.end_time;
	AUTO_TEXT_LIST text_list warnings = { 0 };
	char *joined = text_copy("");

	made_profile_sample(&made, from, "a", "main work", whole * NS_PER_MS);
	made_profile_sample(&made, from, "a", "? work", truncated * NS_PER_MS);
	made_profile_unsampled(&made, from, 0, unsampled * NS_PER_MS);
	made_profile_flush(&made, from + NS_PER_SECOND);
	selection_make(&selection, &made.profile, made.measure,
		       (struct interval){ from, from + NS_PER_SECOND });
	struct blind_spots spots = blind_spots_of_selection(&selection);
	struct blind_spot_facts facts = blind_spot_facts_of(&made.profile);

	blind_spots_add_warnings(&spots, &facts, &warnings);
	vector_for_each(warning, &warnings)
		text_append(&joined, "%s\n", *warning);
	return joined;
}

#define assert_warns(expected, ...)                                                        \
	do {                                                                               \
		AUTO_FREE char *found = warnings_of(__VA_ARGS__);                          \
		cr_assert(*(expected) ? !!strstr(found, expected) : !*found, "%s", found); \
	} while (0)

Test(blind_spots, over_two_per_cent_earns_a_warning_with_its_cause)
{
	assert_warns("", 9800, 200, 0);
	assert_warns("", 9800, 0, 200);
	assert_warns("", 3, 3, 3);
	assert_warns("2.1% of the sampled CPU time has [truncated] stacks", 9790, 210, 0);
	assert_warns("210 ms (2.1%) of the CPU time is in no sample", 9790, 0, 210);
	recorder_fact(&made.recorder, "backend", IMPORTED);
	assert_warns("perf record --call-graph", 100, 100, 0);
	recorder_fact(&made.recorder, "backend", "perf");
	recorder_fact(&made.recorder, "unsampled", "first cause");
	recorder_fact(&made.recorder, "stacks_cut", "second cause");
	assert_warns(": first cause\n", 100, 0, 100);
	assert_warns(": second cause\n", 100, 100, 0);
}

Test(blind_spots, stacks_that_nobody_asked_for_are_not_called_cut)
{
	made_profile_take_stacks(&made, 0, false);
	assert_warns("", 0, 500, 0);
	made_profile_take_stacks(&made, 3 * NS_PER_SECOND / 2, true);
	assert_warns("the gfc sampler was off for part of the time", 250, 250, 0);
}

/* A run of three threads, of which the record at each time follows from that time. */
#define RUN_LENGTH 240000
#define THREADS 3
#define TICK NS_PER_MS

static bool is_unsampled_at(uint64_t tick)
{
	return tick % 7 == 0;
}

static uint64_t weight_at(uint64_t tick, uint64_t uneven_from)
{
	return is_unsampled_at(tick) || tick >= uneven_from ? 1 + tick % 1013 : 500;
}

/* [unsampled] time is known later than the samples around it, as in a real run. */
static void add_ticks(struct interval ticks, uint64_t uneven_from)
{
	for (uint64_t tick = ticks.from; tick < ticks.to; tick++)
		if (!is_unsampled_at(tick))
			made_profile_sample(
				&made, tick * TICK, (char[]){ (char)('a' + tick % THREADS), 0 },
				tick % 5 ? "main work" : "? work", weight_at(tick, uneven_from));
	for (uint64_t tick = ticks.from; tick < ticks.to; tick++)
		if (is_unsampled_at(tick))
			made_profile_unsampled(&made, tick * TICK, tick % THREADS,
					       weight_at(tick, uneven_from));
	made_profile_flush(&made, ticks.to * TICK);
}

static void check_interval(struct interval interval, uint64_t uneven_from)
{
	struct measure_totals expected = { 0 };
	uint64_t samples = 0, first_part = 0;

	selection.has_trends = true;
	selection_make(&selection, &made.profile, made.measure, interval);
	for (uint64_t tick = 0; tick < RUN_LENGTH; tick++) {
		uint64_t weight = weight_at(tick, uneven_from);

		if (!interval_contains(selection.interval, tick * TICK))
			continue;
		*(is_unsampled_at(tick) ? &expected.unsampled : &expected.sampled) += weight;
		samples += !is_unsampled_at(tick);
		if (!is_unsampled_at(tick) && tick % 5 == 0)
			amount_add(&expected.truncated, (struct amount){ 1, weight });
		if (is_unsampled_at(tick) &&
		    tick * TICK < interval_part(interval, 0, TREND_PARTS).to)
			first_part += weight;
	}
	cr_assert_eq(selection.all.samples, samples);
	cr_assert_eq(selection.all.weight, expected.sampled + expected.unsampled);
	cr_assert_arr_eq(&selection.totals, &expected, sizeof(expected));
	vector_for_each(sum, &selection.by_function)
		if (sum->node.unsampled && !selection.is_coarse)
			cr_assert_float_eq(sum->trend[0], (double)first_part,
					   1e-5 * (double)first_part);
}

static void check_intervals(uint64_t uneven_from)
{
	uint64_t end = made.profile.end_time;

	check_interval((struct interval){ end - 3001 * TICK, end - 17 * TICK }, uneven_from);
	check_interval((struct interval){ end / 7, end - 999 * TICK }, uneven_from);
	check_interval((struct interval){ 0, end }, uneven_from);
}

Test(blind_spots, a_long_log_sums_them_exactly_and_keeps_no_weight_for_each_sample)
{
	for (uint64_t tick = 0; tick < RUN_LENGTH / 2; tick += 20000) {
		add_ticks((struct interval){ tick, tick + 20000 }, RUN_LENGTH / 2);
		check_intervals(RUN_LENGTH / 2);
	}
	const struct sample_log *log = &made.profile.measures.items[made.measure].log;

	cr_assert(selection.tally.is_by_key && log->checkpoints.count);
	cr_assert(sample_log_is_uniform(log));
	add_ticks((struct interval){ RUN_LENGTH / 2, RUN_LENGTH }, RUN_LENGTH / 2);
	check_intervals(RUN_LENGTH / 2);
}

Test(blind_spots, coarse_history_neither_folds_nor_loses_them)
{
	for (uint64_t tick = 0; tick < RUN_LENGTH; tick += 20000) {
		add_ticks((struct interval){ tick, tick + 20000 }, RUN_LENGTH);
		history_keep_within(&made.profile, 1 << 20);
		history_finish_coarsening(&made.profile);
		check_intervals(RUN_LENGTH);
	}
	const struct measure *measure = &made.profile.measures.items[made.measure];

	cr_assert(selection.is_coarse);
	cr_assert_arr_eq(&measure->totals, &selection.totals, sizeof(selection.totals));
	cr_assert_eq(measure->log.count, selection.all.samples);
}

Test(blind_spots, a_narrow_column_of_the_timeline_shows_no_false_spike)
{
	struct timeline timeline = { 0 };
	double rates[10];

	made_profile_sample(&made, TIMELINE_SLICE, "a", "main", NS_PER_MS);
	made_profile_unsampled(&made, TIMELINE_SLICE - 1, 0, TIMELINE_SLICE / 2);
	select_all(NS_PER_SECOND);
	struct measure *measure = &made.profile.measures.items[made.measure];
	AUTO_FILTER_MASK struct filter_mask mask =
		filter_mask_make(&made.profile, &(struct filter){ 0 });

	timeline_extend(&timeline, measure, &mask, SIZE_MAX);
	timeline_columns(&timeline, measure, &mask, (struct interval){ 0, TIMELINE_SLICE },
			 NS_PER_SECOND, rates, ARRAY_SIZE(rates));
	array_for_each(rate, rates)
		cr_assert_float_eq(*rate, 0.5, 1e-9);
	timeline_free(&timeline);
}

static void feed(struct blind_spot_tally *tally)
{
	AUTO_BATCH struct batch batch = recorder_take(&made.recorder, 0);

	blind_spot_tally_add(tally, &batch, &made.recorder);
}

static void add_one_of_each(void)
{
	made_profile_sample(&made, 0, "a", "main work", 50 * NS_PER_MS);
	made_profile_sample(&made, 0, "a", "? deep work", 30 * NS_PER_MS);
	made_profile_unsampled(&made, 0, 0, 20 * NS_PER_MS);
}

Test(blind_spots, a_tally_of_batches_goes_on_past_forgotten_stacks_and_rotations)
{
	CLEANUP(blind_spot_tally_free) struct blind_spot_tally tally = { 0 };
	AUTO_TEXT_LIST text_list warnings = { 0 };

	recorder_fact(&made.recorder, "stacks_cut", "the cause");
	for (int batch = 0; batch < 4; batch++) {
		add_one_of_each();
		if (batch == 1)
			recorder_forget_stacks(&made.recorder);
		feed(&tally);
	}
	/* In the next file, the same ids stand for other stacks. */
	made_profile_free(&made);
	made_profile_init(&made);
	made_profile_sample(&made, 0, "a", "? other", 0);
	add_one_of_each();
	feed(&tally);

	blind_spot_tally_add_warnings(&tally, &warnings);
	cr_assert_eq(tally.samples, 11);
	cr_assert_eq(warnings.count, 2);
	cr_assert(text_starts_with(warnings.items[0], "100 ms (20%) of the CPU time"), "%s",
		  warnings.items[0]);
	cr_assert(text_starts_with(warnings.items[1], "38% of") &&
			  text_ends_with(warnings.items[1], ": the cause"),
		  "%s", warnings.items[1]);
}
