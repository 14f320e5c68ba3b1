/* pitop config and pitop events. */
#include <criterion/criterion.h>

#include "support/report.h"

Test(config, lists_the_defaults_without_making_a_file)
{
	const char *listed = shell_ok("pitop config list");

	cr_assert(strstr(listed, "\ngpp.sampling_period_ms=1\n"));
	cr_assert(strstr(listed, "\nmem.enabled=true\n") &&
		  strstr(listed, "\npec.enabled=false\n"));
	cr_assert_str_eq(shell_ok("pitop config get PEC.PerfCounter2"), "cache-misses\n");
	cr_assert_str_eq(shell_ok("pitop config path"),
			 scratch_text("%s\n", scratch_path(".config/pitop/settings.ini")));
	cr_assert_str_eq(shell_ok("pitop config path --settings my.ini"), "my.ini\n");
	shell_ok("test ! -e .config");
}

Test(config, set_changes_one_value_and_keeps_the_rest)
{
	const char *path = scratch_write("my.ini", "; mine\n[PEC]\nenabled = no ; for now\nx=1\n");

	shell_ok("pitop config --settings my.ini set pec.enabled yes");
	cr_assert_str_eq(scratch_read(path, NULL),
			 "; mine\n[PEC]\nenabled = true ; for now\nx=1\n");
	assert_refused(shell("pitop config list --settings my.ini"), 0,
		       "my.ini:4: unknown setting");
	shell_ok("pitop config set pec.perfcounter2 ''");
	cr_assert_str_eq(shell_ok("pitop config get pec.perfcounter2"), "\n");
	assert_refused(shell("pitop config set pec.perfcounter1 7"), 0, "counted as instructions");
}

Test(config, explains_wrong_input_and_saves_nothing)
{
	assert_refused(shell("pitop config set gpp.sampling_period_ms -5"), 1,
		       "from 1 to 10000 ms");
	assert_refused(shell("pitop config set gpp.enabled false"), 1, "always on");
	assert_refused(shell("pitop config set pec.perfcounter1 page-fault"), 1, "page-faults");
	assert_refused(shell("pitop config get pec.perfcounterl"), 2, "pec.perfcounter1");
	assert_refused(shell("pitop config set pec.enabled"), 2, "VALUE");
	assert_refused(shell("pitop config lst"), 2, "did you mean list?");
	assert_refused(shell("pitop config"), 2, "list, get, set and path");
	assert_refused(shell("pitop config list --settings none.ini"), 1, "none.ini");
	shell_ok("test ! -e .config/pitop/settings.ini");
}

Test(events, lists_a_catalog_with_its_equivalents)
{
	struct csv events = csv_parse(shell_ok("pitop events --catalog arm11 --format csv"));

	cr_assert_str_eq(csv_text(events, "code", "0x7", "equivalent"), "instructions");
	assert_refused(shell("pitop events --catalog arm12"), 1, "arm11");
}

Test(events, filters_by_a_pattern_and_says_what_is_available)
{
	struct csv events = csv_parse(shell_ok("pitop events page-faults --format csv"));

	cr_assert_str_eq(csv_text(events, "name", "page-faults", "available"),
			 has_right(RIGHT_OWN_PROGRAMS) ? "yes" : "no");
	cr_assert_eq(csv_find(events, "name", "task-clock"), -1);
	assert_refused(shell("without_perf pitop events page-faults"), 0, "note: ");
	assert_refused(shell("pitop events page-fautls"), 0, "did you mean page-faults");
}

Test(config, has_every_setting_that_a_message_names)
{
	shell_ok("grep -aoE '\\b(general|gpp|gfc)\\.[a-z_]{2,}' \"$(command -v pitop)\" | sort -u "
		 ">keys "
		 "&& test -s keys && xargs -n 1 pitop config get <keys");
}
