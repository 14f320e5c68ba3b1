/* Logs that are large enough for checkpoints, and for keys that are no longer indexed. */
#include <criterion/criterion.h>

#include "profile/query/load.h"
#include "support/made_profile.h"

#define FUNCTIONS 1000
#define CPUS 500

static struct made_profile made;
static uint32_t stacks[FUNCTIONS], contexts[CPUS];

/* Function i is called by main. Even CPUs run one thread, and odd ones another. */
static void set_up(void)
{
	made_profile_init(&made);
	for (int i = 0; i < FUNCTIONS; i++) {
		AUTO_FREE char *stack = text_format("main %d", i);

		made_profile_sample(&made, 0, i % 2 ? "odd" : "even", stack, 7);
		stacks[i] = vector_last(&made.recorder.batch.samples)->stack;
	}
	made.recorder.batch.samples.count = 0;
	for (uint32_t cpu = 0; cpu < CPUS; cpu++)
		contexts[cpu] =
			recorder_context(&made.recorder, (struct context_record){ cpu % 2, cpu });
}

static void tear_down(void)
{
	made_profile_free(&made);
}

TestSuite(large_log, .init = set_up, .fini = tear_down);

/* The sample at each time follows from that time. */
struct plan {
	uint32_t cpus;
	uint64_t heavy_from;
};

static uint32_t cpu_at(struct plan plan, uint64_t time)
{
	return time / FUNCTIONS % plan.cpus;
}

static uint64_t weight_at(struct plan plan, uint64_t time)
{
	return time < plan.heavy_from ? 7 : 1 + time % 11;
}

static void add(struct plan plan, struct interval times)
{
	for (uint64_t time = times.from; time < times.to; time++)
		vector_push(&made.recorder.batch.samples,
			    (struct sample_record){ time, weight_at(plan, time), made.measure,
						    contexts[cpu_at(plan, time)],
						    stacks[time % FUNCTIONS] });
	made_profile_flush(&made, times.to);
}

static void check_functions(struct plan plan, const struct selection *selection, bool only_odd,
			    bool narrowed)
{
	uint64_t odd = 1;
	key_vector threads = { &odd, 1 };
	struct filter filter = { .picks[AXIS_THREAD] = only_odd ? &threads : NULL };
	CLEANUP(selection_view_free) struct selection view = selection_narrow(selection, &filter);
	struct load load = load_make(narrowed ? &view : selection, &filter, AXIS_FUNCTION, 0);
	struct interval interval = selection->interval;

	cr_assert_eq(load.table.rows.count, FUNCTIONS + 1);
	for (size_t row = 0; row < FUNCTIONS; row++) {
		const struct cell *cells = table_cells(&load.table, row);
		uint64_t function =
			strtoul(cells[table_find_column(&load.table, "function")].text, NULL, 10);
		uint64_t weight = 0, first_part = 0;
		int64_t samples = 0;

		for (uint64_t time = function; time < interval.to; time += FUNCTIONS) {
			if (time < interval.from || (only_odd && cpu_at(plan, time) % 2 == 0))
				continue;
			samples++;
			weight += weight_at(plan, time);
			if (time < interval_part(interval, 0, TREND_PARTS).to)
				first_part += weight_at(plan, time);
		}
		cr_assert_eq(cells[table_find_column(&load.table, "samples")].integer, samples);
		cr_assert_float_eq(cells[table_find_column(&load.table, "total")].real * 1e6,
				   (double)weight, 0.01);
		if (selection->has_trends)
			cr_assert_eq(load_trend(&load, row)->parts[0], (float)first_part);
	}
	load_free(&load);
}

static void check(struct plan plan, struct interval interval, bool is_summed)
{
	AUTO_SELECTION struct selection selection = { 0 };

	/* One selection, as the screens have, of which only some want trends. */
	for (int turn = 0; turn < 3; turn++, interval.from += 1111) {
		selection.has_trends = turn != 1;
		selection_make(&selection, &made.profile, made.measure, interval);
		cr_assert_eq(selection.tally.is_by_key, is_summed);
		cr_assert_eq(selection.all.samples, interval_length(interval));
		check_functions(plan, &selection, false, false);
		check_functions(plan, &selection, true, false);
		check_functions(plan, &selection, true, true);
	}
}

Test(large_log, equals_a_plain_count_before_and_after_its_weights_begin_to_differ)
{
	struct plan plan = { 4, 200000 };

	add(plan, (struct interval){ 0, 200000 });
	check(plan, (struct interval){ 12345, 198765 }, true);
	add(plan, (struct interval){ 200000, 300000 });
	check(plan, (struct interval){ 12345, 287654 }, true);
}

Test(large_log, gives_the_squares_of_weights_that_differ_without_reading_each_sample)
{
	struct plan plan = { 4, 50000 };
	struct interval interval = { 12345, 287654 };
	AUTO_SELECTION struct selection selection = { 0 };
	double squares[FUNCTIONS] = { 0 };
	size_t entries = 0;

	add(plan, (struct interval){ 0, 300000 });
	selection_make(&selection, &made.profile, made.measure, interval);
	entry_run_for_each(entry, selection_start_run(&selection, TALLY_SQUARES)) {
		squares[strtoul(profile_function_name(&made.profile, entry->function), NULL, 10)] +=
			entry->squares;
		entries++;
	}
	cr_assert_eq(entries, FUNCTIONS * plan.cpus);
	for (uint64_t time = interval.from; time < interval.to; time++)
		squares[time % FUNCTIONS] -=
			(double)(weight_at(plan, time) * weight_at(plan, time));
	array_for_each(left, squares)
		cr_assert_eq(*left, 0);
}

Test(large_log, equals_a_plain_count_where_hardly_two_samples_are_alike)
{
	struct plan plan = { 500, 400000 };

	add(plan, (struct interval){ 0, 700000 });
	check(plan, (struct interval){ 12345, 698765 }, false);
	check(plan, (struct interval){ 400000, 650000 }, false);
}
