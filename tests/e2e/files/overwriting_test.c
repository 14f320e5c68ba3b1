/* A recording is replaced only by `record -o`, and never while it is being written. */
#include <criterion/criterion.h>
#include <fcntl.h>
#include <sys/file.h>

#include "base/file.h"
#include "session/file_series.h"
#include "support/errors.h"
#include "support/export_example.h"
#include "support/made_perf_data.h"
#include "support/report.h"

#define IN_USE "is being written by another process"
#define UNTIL_DONE "sh -c 'touch started; until test -e done; do sleep 0.05; done'"

static struct job start_recorder(const char *options)
{
	require_right(RIGHT_OWN_PROGRAMS);
	struct job job = job_start("exec pitop record %s -- " UNTIL_DONE, options);

	for (uint64_t since = 0; shell("test -e started").status;)
		cr_assert(keep_waiting(&since));
	return job;
}

static void assert_ends_whole(struct job *job, const char *file)
{
	scratch_write("done", "");
	cr_assert_eq(job_wait(job).status, 0);
	/* The gate refuses a recording that is not whole. */
	shell_ok("pitop diff %s %s --fail-above 5", file, file);
	cr_assert(strstr(summary_text(file, "target"), "until test"));
}

Test(overwriting, a_second_writer_is_refused_by_any_name)
{
	struct job first = start_recorder("-o run");

	shell_ok("ln run hard && ln -s run soft");
	assert_refused(shell("pitop record -o run -- touch ran"), 1, IN_USE);
	assert_refused(shell("pitop record -o hard -- touch ran"), 1, IN_USE);
	assert_refused(shell("pitop record -o soft -- touch ran"), 1, IN_USE);
	assert_refused(shell("pitop record -o - -- touch ran >>run"), 1, IN_USE);
	export_example_save();
	assert_refused(shell("pitop export run.pitop -o run"), 1, IN_USE);
	assert_ends_whole(&first, "run");
	shell_ok("test ! -e ran && pitop record -o soft -- true");
}

Test(overwriting, numbered_and_redirected_recordings_are_protected_too)
{
	struct job numbered = start_recorder("");

	assert_refused(shell("pitop record -o pitop_1.pitop -- true"), 1, IN_USE);
	shell_ok("pitop record -- true && test -s pitop_2.pitop");
	assert_ends_whole(&numbered, "pitop_1.pitop");
	shell_ok("rm started done");
	struct job redirected = start_recorder("-o - >run");

	assert_refused(shell("pitop record -o run -- true"), 1, IN_USE);
	assert_ends_whole(&redirected, "run");
}

Test(overwriting, a_fifo_takes_one_recorder_and_dev_null_any_number)
{
	shell_ok("mkfifo fifo");
	struct job reader = job_start("exec cat fifo >run"), first = start_recorder("-o fifo");

	assert_refused(shell("pitop record -o fifo -- true"), 1, IN_USE);
	AUTO_CLOSE int null = open("/dev/null", O_WRONLY | O_CLOEXEC);

	flock(null, LOCK_SH | LOCK_NB);
	shell_ok("pitop record -o /dev/null -- true");
	scratch_write("done", "");
	job_wait(&reader);
	assert_ends_whole(&first, "run");
}

Test(overwriting, a_series_locks_its_file_and_keeps_one_that_another_has_taken)
{
	CLEANUP(file_series_free) struct file_series series = { .keep = 1 };
	AUTO_OUTPUT_FILE struct output_file file = NO_OUTPUT_FILE, other = NO_OUTPUT_FILE;

	file_series_name_after(&series, scratch_path("night"));
	assert_ok(file_series_open_next(&series, 0, &file));
	const char *first = scratch_text("%s", file.name);

	assert_refused(shell("pitop record -o '%s' -- true", first), 1, IN_USE);
	assert_ok(output_file_begin(&file));
	output_file_close(&file);
	assert_ok(output_file_open(&other, first));
	assert_ok(file_series_open_next(&series, 0, &file));
	shell_ok("test -e '%s'", first);
}

Test(overwriting, a_recorder_that_fails_to_start_leaves_the_old_recording)
{
	static const char *const failures[] = { "-- ./absent", "-- ./copy", "-p 2147483647",
						"--set gpp.event=absent -- true" };

	export_example_save();
	shell_ok("cp run.pitop copy");
	array_for_each(failure, failures) {
		cr_assert_neq(shell("pitop record -o run.pitop %s", *failure).status, 0);
		cr_assert_neq(shell("pitop record -o new %s", *failure).status, 0);
		shell_ok("cmp run.pitop copy && test ! -e new");
	}
}

Test(overwriting, nothing_else_replaces_a_recording)
{
	static const char *const attempts[] = {
		"pitop export run.pitop -o old",
		"pitop export run.pitop --format pprof -o link",
		"pitop export run.pitop 1<>old",
		"pitop export run.pitop >>old",
		"cat old | pitop export - -o old",
		"pitop export - -o old <old",
		"pitop config set general.profiling_period 5 --settings old",
		"pitop record --settings port.ini -- true",
	};
	static const char *const recordings[] = { "run.pitop", "perf.data" };
	struct made_perf made = { 0 };

	export_example_save();
	made_perf_event(&made, "cycles", (struct perf_event_attr){ 0 });
	made_perf_sample(&made,
			 (struct made_perf_sample){ .pid = 1, .tid = 1, .time = 1, .period = 1 });
	made_perf_write(&made, "perf.data", (struct made_perf_form){ 0 });
	scratch_write("port.ini", "[general]\noutput_type=debug_output\ndebug_port=old\n");
	shell_ok("ln -s old link");
	array_for_each(recording, recordings) {
		shell_ok("cp %s old", *recording);
		array_for_each(attempt, attempts) {
			cr_assert_eq(shell("%s", *attempt).status, 1, "%s", *attempt);
			shell_ok("cmp %s old", *recording);
		}
	}
	scratch_write("text.pitop", "no recording, and longer than the export will be");
	shell_ok("pitop export run.pitop --thread front -o text.pitop");
	cr_assert_str_eq(shell_ok("cat text.pitop"), "front;main;draw;blend 300\n");
}
