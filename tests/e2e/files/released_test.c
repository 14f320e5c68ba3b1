/* What released versions wrote must read the same in every later one. Add to these; change none. */
#include <criterion/criterion.h>

#include "base/text.h"
#include "profile/schema.h"
#include "support/chunks.h"
#include "support/made_profile.h"
#include "support/released.h"
#include "support/report.h"

static const char *whole_path(const char *path)
{
	char *found = realpath(path, NULL);

	cr_assert_not_null(found, "no %s; run the tests from the root of the checkout", path);
	return scratch_keep(found);
}

Test(released, a_recording_of_0_1_0_has_each_of_its_sections)
{
	AUTO_BATCHES batch_vector batches = chunks_read(RELEASED_RECORDING);

	cr_assert_eq(batches.count, 2);
	for (int id = FIRST_RECORD_SECTION; id <= SECTION_OPENINGS; id++)
		cr_assert(section_count(&schema[id], &batches.items[0]) ||
				  section_count(&schema[id], &batches.items[1]),
			  "%s", schema[id].name);
	cr_assert_eq(batches.items[0].marks.items[0].time, 250000000);
}

Test(released, a_recording_of_0_1_0_keeps_its_figures)
{
	static const struct {
		const char *view, *key_column, *key, *column, *value;
	} cells[] = {
		{ "summary", "key", "duration_s", "value", "2.000" },
		{ "summary", "key", "samples", "value", "20" },
		{ "summary", "key", "lost", "value", "3" },
		{ "summary", "key", "complete_pct", "value", "90.000" },
		{ "summary", "key", "target", "value", "app --demo" },
		{ "summary", "key", "sampler.l2i", "value", "unavailable: no such counters" },
		{ "threads", "thread", "back", "load_pct", "35.00" },
		{ "threads --from 1.5", "tid", "1", "samples", "3" },
		{ "binaries", "binary", "[kernel]", "samples", "3" },
		{ "functions", "function", "blend", "inlined", "yes" },
		{ "functions --no-inline", "function", "draw", "load_pct", "50.00" },
		{ "functions", "function", "copy_page", "start", "0xffffffff81000000" },
		{ "callers --function parse", "function", "parse", "samples", "5" },
		{ "lines --function blend", "file", "blend.h", "line", "3" },
		{ "lines --function draw", "file", "app.c", "line", "20" },
		{ "functions --measure wait --from 1.2", "function", "nap", "self", "200.000" },
		{ "tasks", "task", "42", "samples", "3" },
		{ "loaded", "start", "0x800000", "build_id", "abcd" },
		{ "memory", "pid", "1", "rss_max_kb", "3000" },
		{ "priorities", "tid", "1", "nice", "-5" },
		{ "interrupts", "name", "disk", "count", "42" },
		{ "syscalls", "syscall", "read", "count", "123" },
		{ "counters", "event", "instructions", "per_cycle", "2.000" },
		{ "input", "time_s", "0.500", "device", "keyboard" },
		{ "power", "source", "battery", "energy_mj", "3000.000" },
		{ "gpu", "pid", "1", "busy_pct", "25.00" },
	};
	const char *file = whole_path(RELEASED_RECORDING);

	array_for_each(cell, cells)
		cr_assert_str_eq(csv_text(report("'%s' --view %s", file, cell->view),
					  cell->key_column, cell->key, cell->column),
				 cell->value, "%s: %s", cell->view, cell->key);
	cr_assert(strstr(shell_ok("TZ=UTC pitop report '%s' --view summary", file),
			 "2001-09-09T01:46:40"));
	cr_assert_str_eq(shell_ok("for m in cpu wait counter1; do "
				  "pitop export '%s' --measure $m | LC_ALL=C sort; done",
				  file),
			 "back;[truncated];lost 100\nback;main;parse;parse 250\n"
			 "front;main;copy_page 150\nfront;main;draw;blend 500\n"
			 "back;main;hang 500\nback;main;nap 400\n"
			 "front;main;parse 6000\n");
}

Test(released, a_fact_that_is_no_longer_written_keeps_its_warning)
{
	struct made_profile made;

	made_profile_init(&made);
	made_profile_sample(&made, 0, "app", "main", 1);
	recorder_fact(&made.recorder, "debug_info", "too large");
	made_profile_save(&made, 1, "run.pitop");
	made_profile_free(&made);
	assert_refused(shell("pitop report run.pitop"), 0, "no lines or inlined functions");
}

Test(released, a_settings_file_of_0_1_0_keeps_its_values)
{
	struct outcome listed =
		shell("pitop config list --settings '%s'", whole_path(RELEASED_SETTINGS));
	const char *lines = scratch_text("\n%s", listed.out), *section = "";
	size_t checked = 0;

	cr_assert(!listed.status && !*listed.err, "%s", listed.err);
	/* Each of the file's values is written as `list` prints it. */
	for (char *rest = scratch_read(RELEASED_SETTINGS, NULL), *line;
	     (line = strsep(&rest, "\n"));) {
		if (*line == '[')
			section = scratch_text("%.*s", (int)strlen(line) - 2, line + 1);
		if (!strchr(line, '='))
			continue;
		cr_assert(strstr(lines, scratch_text("\n%s.%s\n", section, line)), "%s", line);
		checked++;
	}
	cr_assert_eq(checked, 34);
}
