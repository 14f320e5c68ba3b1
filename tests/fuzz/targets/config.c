/* The settings file, catalogs of events, and the texts that name trace points. */
#include <stdio.h>

#include "base/file.h"
#include "config/catalog/load.h"
#include "config/file/document.h"
#include "config/machine.h"
#include "config/settings_file.h"
#include "fuzz/fuzz.h"
#include "sampling/samplers/samplers.h"
#include "sampling/trace_points/trace_point.h"
#include "support/released.h"
#include "support/scratch.h"

/* A value that has been set is read back, whatever else the file holds. */
static void change_value(const char *path)
{
	AUTO_FREE char *changed_path = fuzz_file("changed.ini", (struct fuzz_bytes){ 0 });
	AUTO_CLOSE int fd = file_open_regular(path);
	AUTO_DOCUMENT struct document document = { 0 };
	struct settings settings;

	fuzz_check(fuzz_ok(document_read(&document, fd, path)));
	if (!fuzz_ok(document_set(&document, "general", "history_mb", "77")))
		return;
	FILE *changed = fopen(changed_path, "r+e");

	fuzz_check(fuzz_ok(encoding_write(fileno(changed), &document.encoding, document.text)));
	fclose(changed);
	fuzz_check(fuzz_ok(settings_load(&settings, samplers_options(), changed_path, NULL)));
	fuzz_check(settings.general.history_mb == 77);
}

static void run_settings(struct fuzz_bytes input)
{
	AUTO_FREE char *path = fuzz_file("settings.ini", input);
	AUTO_TEXT_LIST text_list warnings = { 0 };
	struct settings settings;

	if (!fuzz_ok(settings_load(&settings, samplers_options(), path, &warnings)))
		return;
	vector_for_each(warning, &warnings)
		fuzz_check_safe(*warning);
	vector_for_each(option, &samplers_options()->rows)
		free(settings_option_format(option, &settings));
	change_value(path);
}

static void seed_settings(fuzz_seeds *seeds)
{
	static const uint16_t wide[] = u"\ufeff[MEM]\r\nenabled = no\r\n";

	fuzz_seed_file(seeds, RELEASED_SETTINGS);
	fuzz_seed_text(seeds,
		       "\xef\xbb\xbf# a\r\n[General]\r\n  file_prefix=\"a#\" ; b\r\nx=1\r\nend");
	fuzz_seed_text(seeds,
		       "[general]\nsave_file_location=E:\\data\nhistory_mb=99\n[pec]\ncatalog=p5");
	fuzz_seed(seeds, wide, sizeof(wide) - sizeof(*wide));
}

const struct fuzz_target settings_target = { "settings", run_settings, seed_settings };

static void parse(const char *text, const struct trace_point_scope *scope)
{
	AUTO_TRACE_POINT struct trace_point point = { 0 };

	if (!fuzz_ok(trace_point_parse(text, scope, &point)))
		return;
	fuzz_check_safe(point.name);
	fuzz_check_safe(point.note);
	fuzz_check_safe(point.unavailable);
}

static struct trace_point_scope made_machine(void)
{
	static bool is_made;

	if (!is_made) {
		machine_set_x86("GenuineIntel", 5, 2);
		machine_write_pmu("cpu/type", "4");
		machine_write_pmu("cpu/format/event", "config:0-7");
		machine_write_pmu("cpu/events/named", "event=1");
		machine_write_pmu("box_0/type", "9");
	}
	is_made = true;
	return (struct trace_point_scope){ scratch_folder(), "arm11", "", 1 };
}

/* Three texts: a trace point, the events, and their unit masks. */
static void run_catalog(struct fuzz_bytes input)
{
	AUTO_FREE char *text = fuzz_take_text(&input), *events = fuzz_take_text(&input);
	AUTO_FREE char *path =
		fuzz_file("events", (struct fuzz_bytes){ (uint8_t *)events, strlen(events) });
	struct trace_point_scope scope = made_machine();
	AUTO_CATALOG struct catalog catalog = { 0 };

	free(fuzz_file("unit_masks", input));
	if (!fuzz_ok(catalog_load(&catalog, path)))
		return;
	vector_for_each(event, &catalog.events) {
		struct catalog_mask mask;

		fuzz_check_safe(event->name);
		fuzz_check_safe(event->description);
		free(catalog_counter_list(event));
		fuzz_ok(catalog_choose_masks(&catalog, event, "", &mask));
	}
	vector_for_each(set, &catalog.mask_sets)
		free(catalog_mask_list(set));
	scope.catalog = path;
	parse(text, &scope);
}

static void seed_catalog(fuzz_seeds *seeds)
{
	static const char seed[] =
		"LOADS:near:0x2\0"
		"processor:GenuineIntel-5-*\n"
		"event:0x10 counters:0,1 um:where minimum:500 name:LOADS alias:ld : Loads\n"
		"event:3 counters:cpuid um:one name:STORES equivalent:cycles ext:ibs : Stores\n"
		"include:other\n\0"
		"name:where type:bitmask default:0x1\n\t0x1 extra:cmask=2,inv,edge near Close by\n"
		"\t0x2 Far away\nname:one type:exclusive default:only\n\t0 extra:pebs only It\n";

	scratch_write("other/events", "# nothing\n");
	fuzz_seed(seeds, seed, sizeof(seed) - 1);
	fuzz_seed(seeds, "7", 2);
	fuzz_put(vector_last(seeds), builtin_catalogs[0].text, strlen(builtin_catalogs[0].text));
}

const struct fuzz_target catalog_target = { "catalog", run_catalog, seed_catalog };

/* A trace point, and what the machine says of its counters. */
static void run_trace_point(struct fuzz_bytes input)
{
	static const char *const files[] = { "cpu/format/term", "cpu/events/named",
					     "box_0/cpumask" };
	struct trace_point_scope scope = made_machine();
	AUTO_FREE char *text = fuzz_take_text(&input);

	array_for_each(file, files) {
		AUTO_FREE char *name = text_format("sys/bus/event_source/devices/%s", *file);
		AUTO_FREE char *line = fuzz_take_text(&input);

		free(fuzz_file(name, (struct fuzz_bytes){ (uint8_t *)line, strlen(line) }));
	}
	parse(text, &scope);
}

static void seed_trace_point(fuzz_seeds *seeds)
{
	static const char machine[] = "\0config1:8-15,32\0event=0x3c,term=?\0000-1,4";
	static const char *const texts[] = {
		"0x0B",
		"p5:iexec",
		"cache-misses:upp",
		"L1-dcache-load-misses",
		"r01c2",
		"sched:sched_switch",
		"cpu/named,term=2/k",
		"box/config=1/",
		"INST_RETIRED:ANY_P",
		"skl::L2_RQSTS:MISS",
	};

	array_for_each(text, texts) {
		fuzz_seed_text(seeds, *text);
		fuzz_put(vector_last(seeds), machine, sizeof(machine));
	}
}

const struct fuzz_target trace_point_target = { "trace_point", run_trace_point, seed_trace_point };
