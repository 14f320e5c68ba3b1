#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "config/output_name.h"
#include "config/overrides.h"
#include "config/settings_file.h"
#include "support/errors.h"
#include "support/scratch.h"
#include "support/settings.h"

static struct settings settings;

static void start_from_defaults(void)
{
	settings_set_defaults(&settings, samplers_options());
}

static struct error *set(const char *key, const char *text)
{
	const struct settings_option *option;

	TRY(settings_option_find(samplers_options(), key, &option));
	return settings_option_set(option, text, &settings, NULL);
}

TestSuite(options, .init = start_from_defaults);

Test(options, defaults)
{
	AUTO_FREE char *enabled = NULL;

	for (sampler_id id = 0; id < SAMPLER_COUNT; id++) {
		if (settings.samplers[id].enabled)
			text_append(&enabled, "%s ", sampler_type_of(id)->id);
		cr_assert_not(settings.samplers[id].hidden);
	}
	cr_assert_str_eq(enabled, "gpp gfc itt mem pri bup pwr ");
	cr_assert_eq(settings.samplers[sampler_named("gpp")].period_ms, 1);
	cr_assert_eq(settings.samplers[sampler_named("mem")].period_ms, 3000);
	cr_assert_eq(settings.samplers[sampler_named("gpu")].period_ms, 250);
	cr_assert_eq(settings.general.profiling_period, 60);
	cr_assert_eq(settings_number(&settings, "gfc.stack_copy_kb"), 32);
	cr_assert_str_eq(settings.general.file_prefix, "pitop_#");
	cr_assert_str_eq(settings_text(&settings, "pec.perfcounter1"), "instructions");
	cr_assert_str_eq(settings_text(&settings, "pec.perfcounter2"), "cache-misses");
}

Test(options, every_row_has_its_own_key_and_field_and_a_default_that_reads_back)
{
	vector_for_each(option, &samplers_options()->rows) {
		AUTO_FREE char *shown = settings_option_format(option, &settings);
		const char *section = option->sampler == SAMPLER_NONE ?
					      "general" :
					      sampler_type_of(option->sampler)->id;

		cr_assert_str_eq(shown, option->initial, "%s", option->key);
		assert_ok(set(option->key, shown));
		cr_assert_str_eq(option->key,
				 scratch_text("%s.%s", section, settings_option_name(option)));
		cr_assert_eq(settings_option_lookup(samplers_options(), option->key), option);
		vector_for_each(other, &samplers_options()->rows)
			cr_assert(other == option || other->offset != option->offset);
	}
}

Test(options, a_sampler_that_config_never_heard_of_gets_its_section)
{
	static struct option_table table;
	CLEANUP(overrides_free) override_list overrides = { 0 };
	const char *path = scratch_write("toy.ini", "[toy]\nword=brick\nsampling_period_ms=400\n");

	option_table_init(&table, NULL);
	option_table_add_sampler(&table, (struct sampler_section){ "toy", "Plays." });
	option_table_add(&table, (struct settings_option){ "toy.word", SETTING_TEXT, "" });
	option_table_add(&table, (struct settings_option){ "toy.loud", SETTING_SWITCH, "true" });
	option_table_add(&table, (struct settings_option){ "toy.level", SETTING_NUMBER, "7",
							   .maximum = 99 });
	option_table_add(&table, (struct settings_option)READING_PERIOD("toy", "250"));
	assert_ok(settings_load(&settings, &table, path, NULL));
	cr_assert_not(settings.samplers[0].enabled);
	cr_assert_eq(settings_number(&settings, "toy.level"), 7);
	assert_ok(overrides_add_samplers(&overrides, &table, "toy", true));
	assert_ok(overrides_add_assignment(&overrides, &table, "toy.level=42"));
	assert_ok(overrides_apply(&overrides, &settings, NULL));
	cr_assert(settings.samplers[0].enabled);
	cr_assert_eq(settings.samplers[0].period_ms, 400);
	cr_assert_eq(settings_number(&settings, "toy.level"), 42);
	cr_assert_eq(settings_number(&settings, "toy.loud"), 1);
	cr_assert_str_eq(settings_text(&settings, "toy.word"), "brick");
	assert_fails(overrides_add_samplers(&overrides, &table, "mem", true),
		     "choose from toy, or all");
}

Test(options, ranges_include_their_ends)
{
	assert_ok(set("gpp.sampling_period_ms", "10000"));
	assert_fails(set("gpp.sampling_period_ms", "10001"), "from 1 to 10000 ms");
	assert_fails(set("gpp.sampling_period_ms", "0"), "from 1 to 10000 ms");
	cr_assert_eq(settings.samplers[sampler_named("gpp")].period_ms, 10000);
	assert_ok(set("MEM.Sampling_Period_MS", " 250 "));
	assert_fails(set("mem.sampling_period_ms", "249"), "from 250 to 999999 ms");
	assert_fails(set("gfc.stack_copy_kb", "64"), "from 1 to 63 kB");
}

Test(options, wrong_values_say_what_is_allowed)
{
	assert_fails(set("gpp.sampling_period_ms", "-1"), "whole number");
	assert_fails(set("gpp.sampling_period_ms", "1.5"), "whole number");
	assert_fails(set("gpp.sampling_period_ms", ""), "missing");
	assert_fails(set("nos.task_address", "0x10000000000000000"), "64 bits");
	assert_fails(set("mem.enabled", "maybe"), "true or false");
	assert_fails(set("general.output_type", "disk"), "file_system or debug_output");
	assert_fails(set("general.file_prefix", "../x"), "without a slash");
	assert_fails(set("general.file_prefix", "a\033[2Jb"), "'a?[2Jb' has a control character");
	assert_fails(set("general.version", scratch_text("%0256d", 1)), "up to 255 bytes");
	assert_fails(set("gpp.enabled", "off"), "always on");
}

Test(options, an_unknown_key_gets_the_nearest)
{
	assert_fails(set("mem.enabeld", "1"), "did you mean mem.enabled?");
	assert_fails(set("pri.period", "1"), "did you mean pri.sampling_period_ms?");
	assert_fails(set("file_prefix", "x"), "did you mean general.file_prefix?");
	assert_fails(set("zzz.qqq", "x"), "pitop config list");
}

Test(options, a_path_may_start_at_home)
{
	setenv("HOME", "/home/ada", true);
	assert_ok(set("general.save_file_location", "~/runs"));
	cr_assert_str_eq(settings.general.save_file_location, "/home/ada/runs");
	assert_ok(set("general.save_file_location", "~runs"));
	cr_assert_str_eq(settings.general.save_file_location, "~runs");
}

TestSuite(overrides, .init = start_from_defaults);

Test(overrides, apply_in_order)
{
	CLEANUP(overrides_free) override_list overrides = { 0 };

	assert_ok(overrides_add_samplers(&overrides, samplers_options(), "all", false));
	assert_ok(overrides_add_samplers(&overrides, samplers_options(), "irq,SWI", true));
	assert_ok(overrides_add_assignment(&overrides, samplers_options(), "swi.enabled=no"));
	assert_ok(overrides_add_assignment(&overrides, samplers_options(),
					   "general.file_prefix=a=b"));
	assert_ok(overrides_apply(&overrides, &settings, NULL));
	for (sampler_id id = 0; id < SAMPLER_COUNT; id++)
		cr_assert_eq(settings.samplers[id].enabled,
			     id == sampler_named("gpp") || id == sampler_named("irq"));
	cr_assert_str_eq(settings.general.file_prefix, "a=b");
}

Test(overrides, a_wrong_one_is_a_usage_error_and_changes_nothing)
{
	CLEANUP(overrides_free) override_list overrides = { 0 };

	assert_fails(overrides_add_assignment(&overrides, samplers_options(), "mem.enabled"),
		     "KEY=VALUE");
	assert_fails(overrides_add_samplers(&overrides, samplers_options(), "", true),
		     "unknown sampler ''");
	assert_fails(overrides_add_samplers(&overrides, samplers_options(), "men", true),
		     "choose from gpp, gfc");
	assert_ok(overrides_add_samplers(&overrides, samplers_options(), "mem,gpp", false));
	struct error *error = overrides_apply(&overrides, &settings, NULL);

	cr_assert(error && error->usage);
	assert_fails(error, "always on");
	cr_assert(settings.samplers[sampler_named("mem")].enabled);
}

TestSuite(output_name, .init = start_from_defaults);

static void assert_next_file(const char *name)
{
	AUTO_FREE char *path = NULL;
	AUTO_CLOSE int fd = -1;
	struct stat status;

	assert_ok(output_create_numbered(&settings.general, OUTPUT_EXTENSION, &fd, &path));
	cr_assert_str_eq(path, name);
	cr_assert(!stat(name, &status) && (status.st_mode & 0777) == 0600);
	cr_assert(file_write_all(fd, "x", 1));
}

Test(output_name, takes_the_lowest_unused_number)
{
	cr_assert_eq(chdir(scratch_folder()), 0);
	scratch_write("pitop_2.pitop", "old");
	cr_assert_eq(symlink("nowhere", "pitop_3.pitop"), 0);
	assert_next_file("pitop_1.pitop");
	assert_next_file("pitop_4.pitop");
	cr_assert_str_eq(scratch_read("pitop_2.pitop", NULL), "old");
}

Test(output_name, numbers_the_first_mark_or_the_end_in_a_new_folder)
{
	assert_ok(set("general.save_file_location", scratch_path("a/b/")));
	assert_ok(set("general.file_prefix", "%s#-#"));
	assert_next_file(scratch_path("a/b/%s1-#.pitop"));
	assert_ok(set("general.file_prefix", "run"));
	assert_next_file(scratch_path("a/b/run1.pitop"));
}

Test(output_name, names_the_setting_when_the_folder_is_unusable)
{
	char *path;
	int fd;

	assert_ok(set("general.save_file_location", scratch_write("plain", "")));
	assert_fails(output_create_numbered(&settings.general, OUTPUT_EXTENSION, &fd, &path),
		     "save_file_location");
}
