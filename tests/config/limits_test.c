/* The limits of docs/limits.md on settings and catalogs, each at its edge. */
#include "config/catalog/load.h"
#include "sampling/samplers/samplers.h"
#include "support/errors.h"
#include "support/scratch.h"

static struct error *load(const char *events)
{
	struct catalog catalog = { 0 };
	struct error *error = catalog_load(&catalog, scratch_write("arch/chip/events", events));

	catalog_free(&catalog);
	return error;
}

static const char *repeated(const char *line, size_t count)
{
	char *text = scratch_keep(memory_zeroed(count * strlen(line) + 1, 1)), *end = text;

	while (count--)
		end = stpcpy(end, line);
	return text;
}

Test(config_limits, a_catalog_has_64_files)
{
	char *includes = NULL;

	for (int i = 1; i <= 64; i++) {
		scratch_write(scratch_text("arch/%d/events", i),
			      scratch_text("event:%d name:E%d\n", i, i));
		if (i == 64)
			assert_ok(load(includes));
		text_append(&includes, "include:arch/%d\n", i);
	}
	assert_fails(load(scratch_keep(includes)), "64 files");
}

Test(config_limits, a_catalog_has_100000_entries)
{
	assert_fails(load(repeated("event:1 name:A\n", 100001)), "more than 100000 entries");
}

Test(config_limits, a_file_of_a_catalog_has_4_mib)
{
	const char *largest = scratch_text("event:1 name:A\n#%0*d\n", (4 << 20) - 17, 0);

	assert_ok(load(largest));
	assert_fails(load(scratch_text("%s\n", largest)), "larger than");
}

Test(config_limits, a_path_has_4095_bytes)
{
	const struct settings_option *option =
		settings_option_lookup(samplers_options(), "general.debug_port");
	struct settings settings;

	settings_set_defaults(&settings, samplers_options());
	assert_ok(settings_option_set(option, scratch_text("/%04094d", 0), &settings, NULL));
	assert_fails(settings_option_set(option, scratch_text("/%04095d", 0), &settings, NULL),
		     "up to 4095 bytes");
}
