/* `pitop diff --fail-above`, and what comparisons make of time that no sample saw. */
#include <criterion/criterion.h>
#include <unistd.h>

#include "base/clock.h"
#include "support/made_profile.h"
#include "support/report.h"
#include "support/terminal.h"

#define TOO_FEW "too few samples to tell"

/* In milliseconds. Each is one sample, but the unsampled time comes in a single record. */
struct run {
	uint64_t task, dispatch, unsampled;
	const char *ending;
	bool as_series; /* as version 0.1 kept the kernel's count */
};

/* It goes under tid 0 of the first thread's process. */
static void add_unsampled(struct made_profile *made, uint64_t time, uint64_t weight)
{
	struct recorder *recorder = &made->recorder;
	uint32_t thread = recorder_thread(recorder, (struct thread_record){ NO_ID });
	uint32_t stack = recorder_stack(recorder, EMPTY_STACK, recorder_unsampled_frame(recorder));

	vector_push(&recorder->batch.samples,
		    (struct sample_record){
			    time, weight, made->measure,
			    recorder_context(recorder, (struct context_record){ thread }), stack });
}

static void save(const char *file, struct run run)
{
	static const struct series_description count = { "cpu_time", "ns", SERIES_AMOUNT };
	uint64_t end = (run.task + run.dispatch + run.unsampled) * NS_PER_MS;
	struct made_profile made;

	made_profile_init(&made);
	made_profile_sample(&made, 0, "app", "dispatch", NS_PER_MS);
	for (uint64_t ms = 1; ms < run.dispatch + run.task; ms++)
		made_profile_sample(&made, ms * NS_PER_MS, "app",
				    ms < run.dispatch ? "dispatch" : "task", NS_PER_MS);
	if (run.as_series) {
		uint32_t series = recorder_series(&made.recorder, "gpp", &count);

		vector_push(&made.recorder.batch.points,
			    (struct point_record){ end - 1, end - 1, (int64_t)end, series });
	} else if (run.unsampled) {
		add_unsampled(&made, end - 1, run.unsampled * NS_PER_MS);
	}
	if (run.ending)
		recorder_fact(&made.recorder, "ending", run.ending);
	made_profile_save(&made, end, file);
	made_profile_free(&made);
}

static struct outcome gate(struct run before, struct run after, const char *options)
{
	save("before", before);
	save("after", after);
	return shell("pitop diff before after --format csv --fail-above 5 %s", options);
}

static void assert_passes(struct outcome outcome, bool can_tell)
{
	cr_assert_eq(outcome.status, 0, "%s", outcome.err);
	cr_assert_eq(!strstr(outcome.err, TOO_FEW), can_tell, "%s", outcome.err);
}

static const char *verdict(struct outcome outcome, const char *function)
{
	return csv_text(csv_parse(outcome.out), "function", function, "verdict");
}

Test(gate, fails_a_run_that_tripled_in_no_sample)
{
	for (int as_series = 0; as_series < 2; as_series++) {
		struct outcome outcome =
			gate((struct run){ 0, 498, 2, .as_series = as_series },
			     (struct run){ 0, 498, 1002, .as_series = as_series }, "");
		struct csv table = csv_parse(outcome.out);

		assert_refused(outcome, 1, "from 500.0 to 1500.0 ms (+200.0%)\n");
		cr_assert(strstr(outcome.err, "after: 1,002 ms (67%) of the CPU time is in no"));
		cr_assert_eq(csv_number(table, "function", "[unsampled]", "change"), 1000);
		cr_assert_eq(csv_number(table, "function", "[unsampled]", "samples_after"), 0);
		cr_assert_str_eq(verdict(outcome, "[unsampled]"), "grew");
	}
}

Test(gate, fails_a_program_whose_time_in_the_kernel_grew)
{
	require_right(RIGHT_OWN_PROGRAMS);
	/* Root would sample the kernel. */
	const char *plain = geteuid() ? "" : "setpriv --bounding-set=-all --inh-caps=-all";

	shell_ok("%s pitop record -o before -- kernel_work 200 0", plain);
	shell_ok("%s pitop record -o after -- kernel_work 200 400", plain);
	struct outcome outcome = shell("pitop diff before after --format csv --fail-above 100");

	assert_refused(outcome, 1, "grew by more than 100%");
	cr_assert_geq(csv_sum(csv_parse(outcome.out), "after"), 590);
	shell_ok("pitop diff after before --fail-above 0");
}

/* 1,000 samples can tell 14 %, and the kernel's count far less. */
Test(gate, trusts_the_kernels_count_further_than_samples)
{
	struct run before = { 0, 1000, 1 }, same = { 0, 1005, 1 }, slower = { 0, 1080, 1 };

	assert_refused(gate(before, slower, ""), 1, "grew by more than 5%");
	assert_passes(gate(before, same, ""), true);
	assert_passes(gate(before, same, "--fail-above 0"), false);
	assert_passes(gate(before, slower, "--function dispatch"), false);
	assert_passes(gate(before, slower, "--from 0.001"), false);
	assert_passes(gate(before, same, "--function dispatch --fail-above 50"), true);
	assert_refused(gate(before, same, "--fail-above -10"), 1, "grew by more than -10%");
}

Test(gate, passes_noise_and_says_that_it_cannot_tell)
{
	assert_passes(gate((struct run){ 0, 100 }, (struct run){ 0, 120 }, ""), false);
	assert_passes(gate((struct run){ 0, 3, 1 }, (struct run){ 0, 5, 3 }, ""), false);
	assert_passes(gate((struct run){ 0, 20000 }, (struct run){ 0, 20100 }, ""), true);
	assert_refused(gate((struct run){ 0, 100 }, (struct run){ 0, 160 }, ""), 1, "grew");
}

Test(gate, refuses_a_run_that_did_not_do_its_work)
{
	static const char *const flaws[][2] = { { "exit 3", "failed with status 3" },
						{ "signal 15", "cut short by signal 15" },
						{ "failure", "cut short by a failure" } };
	static const char *const good[] = { "exit 0", "duration", "target" };
	struct run whole = { 0, 1000, 1, "exit 0" };

	array_for_each(flaw, flaws) {
		struct run part = { 0, 100, 1, (*flaw)[0] };

		assert_refused(gate(part, whole, ""), 1, "cannot pass before");
		assert_refused(gate(whole, part, ""), 1, (*flaw)[1]);
		assert_refused(shell("pitop diff before after"), 0, (*flaw)[1]);
	}
	array_for_each(ending, good)
		assert_passes(gate(whole, (struct run){ 0, 1000, 1, *ending }, ""), true);
	assert_refused(gate(whole, (struct run){ 0, 500, 1, "target" }, ""), 0,
		       "cannot tell whether they failed");
}

Test(gate, does_not_pass_a_filter_that_leaves_out_growing_unsampled_time)
{
	struct run before = { 100, 500, 200 };

	assert_refused(gate(before, (struct run){ 100, 500, 900 }, "--function task"), 1,
		       "[unsampled] grew from 200.0 to 900.0 ms");
	assert_refused(shell("pitop diff before after --thread app --fail-above 5"), 1,
		       "may belong to what the filter selects");
	shell_ok("pitop diff after before --function task --fail-above 5");
	assert_passes(gate(before, (struct run){ 100, 500, 230 }, "--function task"), false);
}

Test(gate, time_that_may_have_moved_out_of_sight_has_not_shrunk)
{
	struct outcome outcome =
		gate((struct run){ 10, 600, 200 }, (struct run){ 760, 400, 850 }, "");

	cr_assert_str_eq(verdict(outcome, "dispatch"), "unclear");
	cr_assert_str_eq(verdict(outcome, "task"), "grew");
	cr_assert(strstr(outcome.err, "[unsampled], which went from 200.0 to 850.0 ms"));
	cr_assert_str_eq(verdict(shell("pitop diff after before --format csv"), "dispatch"),
			 "unclear");
	outcome = gate((struct run){ 10, 600, 10 }, (struct run){ 10, 100, 110 }, "");
	cr_assert_str_eq(verdict(outcome, "dispatch"), "shrank");
	cr_assert_null(strstr(outcome.err, "may only have moved"));
	outcome = gate((struct run){ 300, 100, 800 }, (struct run){ 100, 300, 800 }, "");
	cr_assert(strstr(outcome.err, "seems to have grown or shrunk may only have moved"));
}

Test(gate, the_compare_screen_shows_and_warns_of_what_either_side_did_not_see)
{
	struct made_profile made;

	made_profile_init(&made);
	vector_push(&made.recorder.batch.states,
		    (struct state_record){ 0, recorder_string(&made.recorder, "gfc"), STATE_ON });
	for (uint64_t ms = 0; ms < 10000; ms += 5)
		made_profile_sample(&made, ms * NS_PER_MS, "a",
				    ms < 900 ? "? lost" : "main routine", NS_PER_MS);
	for (uint64_t ms = 4050; ms < 5000; ms += 100)
		add_unsampled(&made, ms * NS_PER_MS, 80 * NS_PER_MS);
	made_profile_save(&made, 10 * NS_PER_SECOND, "run.pitop");
	made_profile_free(&made);
	terminal_start(80, 24, "pitop run.pitop");
	terminal_await("Whole run");
	terminal_keys("c n");
	terminal_await("In all: 200.0 to 1000.0 ms");
	terminal_await("new .*\\[unsampled\\]");
	terminal_await("Before: 10%% of the sampled CPU time has \\[truncated\\] stacks");
	terminal_await("After: 800 ms \\(80%%\\) of the CPU time is in no sample");
}
