/* The secrets in command lines reach no recording and no table. */
#include <criterion/criterion.h>

#include "base/clock.h"
#include "profile/file/reader.h"
#include "support/errors.h"
#include "support/made_perf_data.h"
#include "support/made_profile.h"
#include "support/report.h"

#define SECRET "hunter2"
#define ARGUMENTS "--level 3 --password 'my " SECRET "' db://ann:" SECRET "@host TOKEN=" SECRET
#define MASKED "--level 3 --password *** db://ann:***@host TOKEN=***"

/* The arguments after the script's name are the shell's own, and it stays to read them. */
#define BUSY_SHELL "sh -c 'echo ready; while :; do :; done' script "

static struct error *check_strings(UNUSED struct recording_reader *reader,
				   const struct batch *batch)
{
	vector_for_each(string, &batch->strings)
		cr_assert_null(strstr(*string, SECRET), "%s", *string);
	return NULL;
}

/* Reads the strings as they are stored, since tables mask them once more. */
static void assert_masked(const char *file)
{
	struct recording_reader reader = { file, check_strings };
	size_t size;
	const char *bytes = scratch_read(scratch_path(file), &size);
	const char *threads = report("%s --view threads", file).text;

	assert_ok(recording_reader_add(&reader, bytes, size));
	cr_assert(reader.finished);
	recording_reader_free(&reader);
	cr_assert(strstr(threads, MASKED), "%s", threads);
}

Test(arguments, of_a_running_process_are_masked)
{
	require_right(RIGHT_OWN_PROGRAMS);
	struct job job = job_start("exec " BUSY_SHELL ARGUMENTS);

	job_await_output(&job, "ready");
	shell_ok("pitop record -o run -d 0.3 -p %d", job.pid);
	assert_masked("run");
}

Test(arguments, of_a_child_are_masked)
{
	require_right(RIGHT_OWN_PROGRAMS);
	scratch_write("parent", "timeout 1 " BUSY_SHELL ARGUMENTS "; true");
	shell_ok("pitop record -o run -- sh parent");
	assert_masked("run");
}

/* Each word of perf's command line is a length, and then that many bytes. */
static void save_perf_data(const char *const *words, uint32_t count)
{
	struct made_perf made = { 0 };
	struct {
		struct perf_event_header header;
		uint64_t feature;
		uint32_t count;
		struct {
			uint32_t length;
			char text[32];
		} words[3];
	} record = { { 80, 0, sizeof(record) }, 11, count };

	for (uint32_t i = 0; i < count; i++) {
		record.words[i].length = sizeof(record.words[i].text);
		text_set(record.words[i].text, sizeof(record.words[i].text), words[i]);
	}
	made_perf_event(&made, "cycles", (struct perf_event_attr){ 0 });
	vector_append(&made.records, (const uint8_t *)&record, sizeof(record));
	made_perf_sample(&made,
			 (struct made_perf_sample){ .pid = 1, .tid = 1, .time = 1, .period = 1 });
	made_perf_write(&made, "perf.data", (struct made_perf_form){ .pipe = true });
}

Test(arguments, of_perf_are_masked)
{
	save_perf_data((const char *[]){ "perf", "--api-key", "my " SECRET }, 3);
	cr_assert_str_eq(summary_text("perf.data", "target"), "perf --api-key ***");
	shell_ok("pitop export perf.data --format firefox >out && ! grep api-key out");
}

Test(arguments, that_a_recording_holds_in_the_clear_are_shown_masked)
{
	struct made_profile made;

	made_profile_init(&made);
	made_profile_sample(&made, 0, "app", "main", NS_PER_MS);
	recorder_fact(&made.recorder, "target", "app " ARGUMENTS " (pid 1)");
	made.recorder.batch.processes.items[0].command =
		recorder_string(&made.recorder, "app " ARGUMENTS);
	made_profile_save(&made, NS_PER_SECOND, "run");
	made_profile_free(&made);
	cr_assert_str_eq(summary_text("run", "target"), "app " MASKED " (pid 1)");
	cr_assert_str_eq(csv_cell(report("run --view threads"), 0, "command"), "app " MASKED);
}
