#include "config/catalog/load.h"
#include "config/settings_file.h"
#include "public/data.h"
#include "sampling/trace_points/trace_point.h"
#include "support/errors.h"
#include "support/settings.h"

#define DEVICE_SETTINGS "settings/PIProfilerSettings.txt"

Test(public_settings, the_devices_file_loads)
{
	AUTO_TEXT_LIST text_list warnings = { 0 };
	AUTO_FREE char *enabled = NULL;
	struct settings settings;

	assert_ok(settings_load(&settings, samplers_options(), public_path(DEVICE_SETTINGS),
				&warnings));
	for (sampler_id id = 0; id < SAMPLER_COUNT; id++)
		if (settings.samplers[id].enabled)
			text_append(&enabled, "%s ", sampler_type_of(id)->id);
	cr_assert_str_eq(enabled, "gpp gfc itt mem pri bup pwr ");
	cr_assert(settings.samplers[sampler_named("nos")].hidden);
	cr_assert_eq(settings_number(&settings, "nos.addr_space_end"), 0xC6FFFFFFF);
	cr_assert_str_eq(settings_text(&settings, "pec.perfcounter1"), "0");
	cr_assert_str_empty(settings.general.save_file_location);
	cr_assert_eq(warnings.count, 1);
	cr_assert_not_null(strstr(warnings.items[0], "Windows path"));
}

Test(public_settings, the_devices_file_survives_a_change_and_its_undoing)
{
	const char *original = scratch_read(public_path(DEVICE_SETTINGS), NULL);
	const char *path = scratch_write("copy.ini", original);
	const struct settings_option *option =
		settings_option_lookup(samplers_options(), "pec.perfcounter2");

	assert_ok(settings_save_value(samplers_options(), path, option, "page-faults", NULL));
	cr_assert_str_neq(scratch_read(path, NULL), original);
	assert_ok(settings_save_value(samplers_options(), path, option, "7", NULL));
	cr_assert_str_eq(scratch_read(path, NULL), original);
}

static const char *catalog_path(const char *name)
{
	return public_path(scratch_text("oprofile-events/%s", name));
}

Test(public_catalogs, each_has_its_events_and_each_event_a_default_mask)
{
	static const struct {
		const char *name;
		size_t events;
	} expected[] = {
		{ "arm/xscale2", 21 },	    { "arm/armv6", 21 },
		{ "arm/armv7", 60 },	    { "arm/armv7-common", 30 },
		{ "arm/armv8-ca53", 62 },   { "arm/armv8-pmuv3-common", 32 },
		{ "i386/arch_perfmon", 7 }, { "i386/ivybridge", 58 },
		{ "i386/core_2", 125 },	    { "x86-64/hammer", 87 },
	};

	array_for_each(item, expected) {
		AUTO_CATALOG struct catalog catalog = { 0 };
		struct catalog_mask mask;

		assert_ok(catalog_load(&catalog, catalog_path(item->name)));
		cr_expect_eq(catalog.events.count, item->events, "%s: %zu", item->name,
			     catalog.events.count);
		vector_for_each(event, &catalog.events)
			assert_ok(catalog_choose_masks(&catalog, event, "", &mask));
	}
}

Test(public_catalogs, the_built_in_ones_agree_with_oprofile)
{
	static const char *const twins[][2] = { { "xscale2", "arm/xscale2" },
						{ "arm11", "arm/armv6" } };

	array_for_each(twin, twins) {
		AUTO_CATALOG struct catalog ours = { 0 };
		AUTO_CATALOG struct catalog theirs = { 0 };

		assert_ok(catalog_load(&ours, (*twin)[0]));
		assert_ok(catalog_load(&theirs, catalog_path((*twin)[1])));
		vector_for_each(event, &theirs.events) {
			const struct catalog_event *same = catalog_find(&ours, event->name);

			cr_assert(same && same->code == event->code &&
					  same->counters == event->counters &&
					  same->minimum == event->minimum,
				  "%s", event->name);
		}
	}
}

Test(public_catalogs, an_ivy_bridge_gets_intels_encoding)
{
	struct trace_point_scope scope = { scratch_folder(), "arm11",
					   catalog_path("i386/ivybridge/events") };
	AUTO_TRACE_POINT struct trace_point point = { 0 };

	scratch_write(
		"proc/cpuinfo",
		"processor\t: 0\nvendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 58\n");
	assert_ok(trace_point_parse("uops_issued:stall_cycles", &scope, &point));
	cr_assert_eq(point.encodings.count, 1);
	cr_assert_eq(point.encodings.items[0].config, 0x180010e);
}
