/* `pitop diff` and the Compare screen, on recordings whose true changes are known. */
#include <criterion/criterion.h>

#include "base/clock.h"
#include "support/made_profile.h"
#include "support/report.h"
#include "support/terminal.h"

/* A function that starts with a + has no symbol, and that is its start. */
struct work {
	const char *binary, *function;
	int ms;
};

static uint32_t frame_of(struct recorder *recorder, const char *binary, const char *build,
			 const char *name)
{
	uint32_t id =
		recorder_binary(recorder, scratch_text("/opt/%s", binary), build, BINARY_USER);
	bool named = *name != '+';
	uint64_t start = named ? 0 : strtoul(name + 1, NULL, 16);
	uint32_t function =
		recorder_function(recorder, id, named ? name : scratch_text("%s%s", binary, name),
				  start, named ? FUNCTION_BY_SYMBOL : FUNCTION_BY_RANGE);

	return recorder_frame(recorder, (struct frame_record){ start, id },
			      (struct name_record){ .function = function });
}

/* Each piece of work is called by the first. Every binary but "same" is of the file's own build. */
static void save(const char *file, int period_ms, const struct work *works)
{
	struct made_profile made;
	struct recorder *recorder = &made.recorder;
	uint32_t root = EMPTY_STACK;

	made_profile_init(&made);
	made_profile_sample(&made, 0, "app", "?", 0);
	struct sample_record sample =
		recorder->batch.samples.items[--recorder->batch.samples.count];

	sample.weight = period_ms * NS_PER_MS;
	for (const struct work *work = works; work->binary; work++) {
		const char *build = scratch_text("%s%s", work->binary,
						 strcmp(work->binary, "same") ? file : "");

		sample.stack = recorder_stack(
			recorder, root, frame_of(recorder, work->binary, build, work->function));
		root = root ?: sample.stack;
		for (int ms = 0; ms < work->ms; ms += period_ms, sample.time += sample.weight)
			vector_push(&recorder->batch.samples, sample);
	}
	made_profile_save(&made, sample.time, file);
	made_profile_free(&made);
}

static struct csv diff(const char *options)
{
	return csv_parse(shell_ok("pitop diff before after --format csv %s", options));
}

static void assert_row(struct csv table, const char *function, const char *expected)
{
	const char *pct = csv_cell(table, csv_find(table, "function", function), "change_pct");

	cr_assert_str_eq(scratch_text("%g %g %g %s %s %s",
				      csv_number(table, "function", function, "before"),
				      csv_number(table, "function", function, "after"),
				      csv_number(table, "function", function, "change"),
				      *pct ? scratch_text("%g%%", strtod(pct, NULL)) : "-",
				      csv_text(table, "function", function, "verdict"),
				      csv_text(table, "function", function, "binary")),
			 expected, "%s in %s", function, table.text);
}

static void save_rebuilt_program(void)
{
	save("before", 1,
	     (struct work[]){ { "old", "main" },
			      { "old", "doubled.isra.0", 200 },
			      { "old", "steady", 200 },
			      { "old", "dropped", 40 },
			      { "old", "+0x10", 100 },
			      { "libz.so.1.2", "inflate(int)", 300 },
			      { "same", "+0x20", 160 },
			      { 0 } });
	save("after", 4,
	     (struct work[]){ { "new", "main" },
			      { "new", "doubled.constprop.1.isra.0", 360 },
			      { "new", "doubled.cold", 40 },
			      { "new", "steady", 220 },
			      { "new", "added", 80 },
			      { "new", "rare", 4 },
			      { "new", "+0x90", 100 },
			      { "libz.so.1.3", "inflate(int) [clone .part.0]", 96 },
			      { "same", "+0x20", 600 },
			      { 0 } });
}

Test(diff, matches_functions_across_a_rebuild_and_another_period)
{
	save_rebuilt_program();
	struct csv table = diff("");

	cr_assert_str_eq(csv_cell(table, 0, "function"), "same+0x20");
	assert_row(table, "same+0x20", "160 600 440 275% grew same");
	assert_row(table, "doubled", "200 400 200 100% grew new");
	assert_row(table, "inflate(int)", "300 96 -204 -68% shrank libz.so.1.3");
	assert_row(table, "steady", "200 220 20 10% noise new");
	assert_row(table, "added", "0 80 80 - new new");
	assert_row(table, "rare", "0 4 4 - noise new");
	assert_row(table, "dropped", "40 0 -40 -100% gone new");
	assert_row(table, "[unnamed code]", "100 100 0 0% noise new");
	cr_assert_eq(csv_number(table, "function", "main", "total_change"), 500);
	cr_assert_eq(table.row_count, 9);
	cr_assert(strstr(shell_ok("pitop diff after after --top 1"), "same+0x20"));
	cr_assert(strstr(shell("pitop diff before after").err, "old is compared with new"));
	cr_assert(strstr(shell_ok("pitop diff before after --format json"), "\"change_pct\":null"));
}

Test(diff, filters_by_what_either_recording_has)
{
	save_rebuilt_program();
	cr_assert_eq(csv_sum(diff("--binary old"), "after"), 804);
	cr_assert_eq(csv_sum(diff("--binary libz.so.1.3"), "before"), 300);
	cr_assert_eq(diff("--function added").row_count, 1);
	assert_row(diff("--function doubled --thread app"), "doubled", "200 400 200 100% grew new");
	assert_row(diff("--to 0.1"), "doubled", "100 100 0 0% noise new");
	cr_assert_eq(diff("--top 2").row_count, 2);
	assert_refused(shell("pitop diff before after --function absent"), 1, "no function");
	assert_refused(shell("pitop diff before after --measure syscalls"), 1, "before: ");
}

Test(diff, fails_when_the_total_grew_by_more_than_the_limit)
{
	save_rebuilt_program();
	assert_refused(shell("pitop diff before after --fail-above 49.9"), 1,
		       "from 1000.0 to 1500.0 ms (+50.0%)");
	shell_ok("pitop diff before after --fail-above 50%%");
	shell_ok("pitop diff after before --fail-above 0");
	shell_ok("pitop diff before after --binary libz.so.1.2 --fail-above 0");
	assert_refused(shell("pitop diff before after --function added --fail-above 900"), 1,
		       "grew");
	assert_refused(shell("pitop diff before after --fail-above much"), 2, "percentage");
	assert_refused(shell("pitop diff before"), 2, "AFTER is missing");
	assert_refused(shell("pitop diff before absent"), 1, "absent");
}

Test(diff, passes_no_recording_that_was_cut_short)
{
	require_right(RIGHT_OWN_PROGRAMS);
	shell_ok("pitop record -o whole -- phases 0 && head -c -1 whole >cut");
	shell_ok("pitop diff whole cut");
	assert_refused(shell("pitop diff whole cut --fail-above 5"), 1, "cannot pass cut");
}

Test(diff, reads_doubled_work_as_a_hundred_percent)
{
	require_right(RIGHT_OWN_PROGRAMS);
	shell_ok("pitop record -o before -- phases; pitop record -o after -- sh -c 'phases; "
		 "phases'");
	struct csv table = diff("");

	assert_near(csv_number(table, "function", "first_phase", "change_pct"), 100, 15);
	cr_assert_str_eq(csv_text(table, "function", "first_phase", "verdict"), "grew");
}

/* 10 s at a fifth of a core, and one core more from 4 to 5 s. */
/* 100 short waits and one long one. */
static void save_waits(const char *file, const char *period, int short_ms, int long_ms)
{
	struct made_profile made;

	made_profile_init(&made);
	made.measure = recorder_measure(
		&made.recorder, (struct measure_record){ recorder_string(&made.recorder, "wait"),
							 .is_time = true, .is_span = true });
	vector_push(&made.recorder.batch.measurings,
		    (struct measuring_record){ 0, made.measure, true });
	recorder_fact(&made.recorder, "look_period_ms", period);
	for (uint64_t i = 1; i <= 100; i++)
		made_profile_sample(&made, i * 20 * NS_PER_MS, "a", "main brief",
				    short_ms * NS_PER_MS);
	made_profile_sample(&made, 2 * NS_PER_SECOND, "b", "main lasting", long_ms * NS_PER_MS);
	made_profile_save(&made, 3 * NS_PER_SECOND, file);
	made_profile_free(&made);
}

static const char *verdict_on_waits(const char *function)
{
	struct csv table = diff("--measure wait");

	return csv_cell(table, csv_find(table, "function", function), "verdict");
}

/* Every twentieth sample of `work` weighs a hundred times as much as the rest. */
static void save_uneven(const char *file, uint64_t of_work, uint64_t of_other)
{
	struct made_profile made;

	made_profile_init(&made);
	for (uint64_t i = 0; i < of_work + of_other; i++)
		made_profile_sample(&made, i * NS_PER_MS, "app", i < of_work ? "work" : "other",
				    (i < of_work && i % 20 == 0 ? 100 : 1) * NS_PER_MS);
	made_profile_save(&made, 100 * NS_PER_SECOND, file);
	made_profile_free(&made);
}

/* By (Σw)² / Σw², 1,000 and 1,400 count as 71 and 99, where G is 4.7. Four times that is 19. */
Test(diff, counts_uneven_samples_as_fewer_however_many_others_there_are)
{
	for (uint64_t others = 100; others < 50000; others *= 20) {
		save_uneven("before", 1000, others);
		save_uneven("after", 1400, others);
		assert_row(diff(""), "work", "5950 8330 2380 40% noise app");
		save_uneven("before", 4000, others);
		save_uneven("after", 5600, others);
		assert_row(diff(""), "work", "23800 33320 9520 40% grew app");
	}
}

Test(diff, finds_noise_in_sampled_waits_alone)
{
	save_waits("before", "10", 10, 1500);
	save_waits("after", "10", 12, 1600);
	cr_assert_str_eq(verdict_on_waits("brief"), "noise");
	cr_assert_str_eq(verdict_on_waits("lasting"), "grew");
	save_waits("before", "", 10, 1500);
	save_waits("after", "", 12, 1600);
	cr_assert_str_eq(verdict_on_waits("brief"), "grew");
}

Test(diff, tells_on_screen_what_is_different_about_a_spike)
{
	struct made_profile made;

	made_profile_init(&made);
	for (uint64_t ms = 0; ms < 10000; ms++) {
		if (ms % 5 == 0)
			made_profile_sample(&made, ms * NS_PER_MS, "a", "main routine", NS_PER_MS);
		if (ms / 1000 == 4)
			made_profile_sample(&made, ms * NS_PER_MS, "b", "main burst", NS_PER_MS);
	}
	made_profile_save(&made, 10 * NS_PER_SECOND, "run.pitop");
	made_profile_free(&made);
	terminal_start(80, 24, "pitop run.pitop");
	terminal_await("Whole run");
	terminal_keys("c");
	terminal_await("Choose a part of the run");
	terminal_keys("n");
	terminal_await_cursor("1000.0 +new +0.0 +1000.0 .*burst");
	terminal_await(" 0.0 +0.0 +noise +200.0 +200.0 .*routine");
	terminal_await("In all: 200.0 to 1200.0 ms \\(\\+500.0%%\\)");
	terminal_keys("C 0");
	terminal_await("Changes from 4.00–5.00 s");
	terminal_await("-9000.0 +-90.0 +shrank +10000.0 +1000.0 .*burst");
	terminal_keys("a");
	terminal_await("Instructions of burst");
	terminal_keys("Escape Enter");
	terminal_await("selected function: burst");
	terminal_keys("Escape Escape");
	terminal_await("Changes from the rest of the run");
}
