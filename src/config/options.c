#include "config/options.h"

#include <assert.h>
#include <strings.h>

#include "base/nearest.h"

#define GENERAL(member) offsetof(struct settings, general.member)
#define OF_SAMPLER(id, member)                                                          \
	(offsetof(struct settings, samplers) + (id) * sizeof(struct sampler_settings) + \
	 offsetof(struct sampler_settings, member))

// clang-format off
static const struct settings_option general_options[] = {
	{ "general.version", SETTING_TEXT, "2.00.0", NULL,
	  "The version of the file's format. Every version is read the same way.",
	  .offset = GENERAL(version) },
	{ "general.output_type", SETTING_OUTPUT_TYPE, "file_system", "Output type",
	  "Whether a recording goes to a numbered file or streams to the debug port.",
	  .offset = GENERAL(output_type) },
	{ "general.file_prefix", SETTING_FILE_NAME, "pitop_#", "File prefix",
	  "The name of a recording, before .pitop. The lowest free number takes the place of "
	  "the first #, or follows a name that has none.", .offset = GENERAL(file_prefix) },
	{ "general.save_file_location", SETTING_PATH, "", "Save file location",
	  "The folder for recordings, made when it is needed. Empty is the current folder.",
	  .offset = GENERAL(save_file_location) },
	{ "general.debug_port", SETTING_PATH, "", "Debug port",
	  "The serial port or FIFO that debug_output streams to. Empty is standard output.",
	  .offset = GENERAL(debug_port) },
	{ "general.profiling_period", SETTING_NUMBER, "60", "Profiling period",
	  "The length of a timed run.", 1, 31536000, "s", .offset = GENERAL(profiling_period) },
	{ "general.record_arguments", SETTING_SWITCH, "true", "Record arguments",
	  "Keeps the arguments of commands in recordings. Values named like secrets are masked.",
	  .offset = GENERAL(record_arguments) },
	{ "general.history_mb", SETTING_NUMBER, "256", "History size",
	  "The memory for a live session's samples. Beyond it, old time gets coarser.",
	  1, 1048576, "MB", .offset = GENERAL(history_mb) },
	{ "general.debug_info", SETTING_SWITCH, "true", "Debug information",
	  "Finds lines and inlined functions in DWARF, and asks debuginfod where DEBUGINFOD_URLS "
	  "is set. Off, new code is named by its symbols alone, which costs less.",
	  .offset = GENERAL(debug_info) },
	{ "general.source_paths", SETTING_TEXT, "", "Source paths",
	  "Where sources and binaries are on this machine, as FROM=TO:FROM=TO. An empty FROM "
	  "stands for relative paths.", .offset = GENERAL(source_paths) },
};
// clang-format on

void option_table_init(struct option_table *table, trace_point_checker *check)
{
	*table = (struct option_table){ .check = check };
	vector_append(&table->rows, general_options, ARRAY_SIZE(general_options));
	vector_for_each(option, &table->rows)
		option->sampler = SAMPLER_NONE;
}

void option_table_add_sampler(struct option_table *table, struct sampler_section section)
{
	sampler_id id = table->samplers.count;
	struct settings_option switches[] = {
		{ text_format("%s.enabled", section.id), SETTING_SWITCH,
		  section.enabled ? "true" : "false", .help = section.summary, .sampler = id,
		  OF_SAMPLER(id, enabled), section.always_on },
		{ text_format("%s.hidden", section.id), SETTING_SWITCH, "false",
		  .help = "Leaves the sampler out of the sampler list.", .sampler = id,
		  OF_SAMPLER(id, hidden) },
	};

	assert(id < MAX_SAMPLERS);
	vector_push(&table->samplers, section);
	vector_append(&table->rows, switches, ARRAY_SIZE(switches));
}

/* Each is a multiple of the alignment of a number. */
static size_t room_for(enum settings_type type)
{
	if (type >= SETTING_PATH)
		return PATH_MAX;
	return type >= SETTING_TEXT ? SETTING_TEXT_SIZE : sizeof(uint64_t);
}

void option_table_add(struct option_table *table, struct settings_option option)
{
	option.sampler = table->samplers.count - 1;
	if (!strcmp(settings_option_name(&option), "sampling_period_ms")) {
		option.offset = OF_SAMPLER(option.sampler, period_ms);
	} else {
		option.offset = offsetof(struct settings, sampler_values) + table->bytes_placed;
		table->bytes_placed += room_for(option.type);
		assert(option.offset + room_for(option.type) <= sizeof(struct settings));
	}
	vector_push(&table->rows, option);
}

const struct settings_option *settings_switch_of(const struct option_table *table,
						 sampler_id sampler)
{
	const struct settings_option *option = table->rows.items;

	while (option->sampler != sampler)
		option++;
	return option;
}

const char *settings_option_name(const struct settings_option *option)
{
	return strchr(option->key, '.') + 1;
}

const struct settings_option *settings_option_lookup(const struct option_table *table,
						     const char *key)
{
	vector_for_each(option, &table->rows)
		if (!strcasecmp(option->key, key))
			return option;
	return NULL;
}

/* Keys share long tails, so those that are much further off than the best are no help. */
static char *nearest_keys(const struct option_table *table, const char *key)
{
	struct nearest nearest = { .typed = key };
	const char *dot = strchr(key, '.');
	size_t equally_near = 0;

	vector_for_each(option, &table->rows)
		nearest_offer(&nearest, option->key);
	if (!nearest.count && dot) {
		nearest.typed = dot + 1;
		vector_for_each(option, &table->rows)
			if (!strncasecmp(option->key, key, dot + 1 - key))
				nearest_offer(&nearest, option->key);
	}
	if (!nearest.count)
		vector_for_each(option, &table->rows)
			nearest_offer(&nearest, option->key);
	while (equally_near < nearest.count &&
	       nearest.best[equally_near].distance == nearest.best[0].distance)
		equally_near++;
	return nearest_list(&nearest, equally_near);
}

struct error *settings_option_find(const struct option_table *table, const char *key,
				   const struct settings_option **option)
{
	*option = settings_option_lookup(table, key);
	if (*option)
		return NULL;
	AUTO_FREE char *shown = text_make_safe(text_format("%.80s", key));
	AUTO_FREE char *nearest = nearest_keys(table, key);

	if (nearest)
		return error_usage("unknown setting '%s'; did you mean %s?", shown, nearest);
	return error_usage("unknown setting '%s'; `pitop config list` shows them all", shown);
}
