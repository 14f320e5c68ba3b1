/* An option's value: from text into struct settings, and back. */
#include <assert.h>
#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

#include "config/catalog/load.h"
#include "config/options.h"
#include "config/paths.h"

/* Leaves room in a file name for the number and the extension. */
#define LONGEST_FILE_PREFIX 200

static const char *const output_type_names[] = {
	[OUTPUT_FILE_SYSTEM] = "file_system",
	[OUTPUT_DEBUG_PORT] = "debug_output",
};

char *settings_option_range(const struct settings_option *option)
{
	switch (option->type) {
	case SETTING_SWITCH:
		return text_copy("true or false (also yes or no, on or off, 1 or 0)");
	case SETTING_NUMBER:
		return text_format("a whole number from %" PRIu64 " to %" PRIu64 " %s",
				   option->minimum, option->maximum, option->unit);
	case SETTING_ADDRESS:
		return text_copy("an address of up to 64 bits, such as 0x7F00A000");
	case SETTING_OUTPUT_TYPE:
		return text_format("%s or %s", output_type_names[0], output_type_names[1]);
	case SETTING_TEXT:
		return text_format("a text of up to %d bytes", SETTING_TEXT_SIZE - 1);
	case SETTING_FILE_NAME:
		return text_format("a file name of 1 to %d bytes, without a slash",
				   LONGEST_FILE_PREFIX);
	case SETTING_TRACE_POINT:
		return text_format("a trace point of up to %d bytes, or nothing",
				   SETTING_TEXT_SIZE - 1);
	case SETTING_PATH:
		return text_format("a path of up to %d bytes, or nothing", PATH_MAX - 1);
	case SETTING_CATALOG:
		break;
	}
	return text_copy("a built-in catalog, the path of an OProfile events file, or nothing");
}

const char *settings_option_choice(const struct settings_option *option, size_t index)
{
	if (option->type == SETTING_SWITCH && index < 2)
		return index ? "false" : "true";
	if (option->type == SETTING_OUTPUT_TYPE && index < ARRAY_SIZE(output_type_names))
		return output_type_names[index];
	return NULL;
}

uint64_t settings_number(const struct settings *settings, const char *key)
{
	const struct settings_option *option = settings_option_lookup(settings->options, key);

	assert(option && option->type <= SETTING_ADDRESS);
	const void *field = (const char *)settings + option->offset;

	return option->type == SETTING_SWITCH ? *(const bool *)field : *(const uint64_t *)field;
}

const char *settings_text(const struct settings *settings, const char *key)
{
	const struct settings_option *option = settings_option_lookup(settings->options, key);

	assert(option && option->type >= SETTING_TEXT);
	return (const char *)settings + option->offset;
}

const char *settings_catalog_of(const struct settings_option *option,
				const struct settings *settings)
{
	vector_for_each(other, &settings->options->rows)
		if (other->sampler == option->sampler && other->type == SETTING_CATALOG)
			return (const char *)settings + other->offset;
	return "";
}

char *settings_option_format(const struct settings_option *option, const struct settings *settings)
{
	const void *field = (const char *)settings + option->offset;

	switch (option->type) {
	case SETTING_SWITCH:
		return text_copy(*(const bool *)field ? "true" : "false");
	case SETTING_NUMBER:
		return text_format("%" PRIu64, *(const uint64_t *)field);
	case SETTING_ADDRESS:
		return text_format("0x%" PRIX64, *(const uint64_t *)field);
	case SETTING_OUTPUT_TYPE:
		return text_copy(output_type_names[*(const enum output_type *)field]);
	default:
		return text_copy(field);
	}
}

static bool parse_switch(const char *text, bool *value)
{
	static const char *const words[] = { "false", "true", "no", "yes", "off", "on", "0", "1" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (!strcasecmp(text, words[i])) {
			*value = i % 2;
			return true;
		}
	}
	return false;
}

static bool parse_number(const struct settings_option *option, const char *text, uint64_t *value)
{
	uint64_t number;

	if (!text_to_unsigned(text, &number) || number < option->minimum ||
	    number > option->maximum)
		return false;
	*value = number;
	return true;
}

static bool parse_output_type(const char *text, enum output_type *value)
{
	for (size_t i = 0; i < ARRAY_SIZE(output_type_names); i++) {
		if (!strcasecmp(text, output_type_names[i])) {
			*value = i;
			return true;
		}
	}
	return false;
}

static bool parse_text(const char *text, char *field, size_t size)
{
	if (strlen(text) >= size)
		return false;
	text_set(field, size, text);
	return true;
}

static bool is_windows_path(const char *path)
{
	bool has_drive = isalpha((unsigned char)path[0]) && path[1] == ':';

	return path[0] == '\\' || (has_drive && (!path[2] || path[2] == '\\' || path[2] == '/'));
}

static bool parse_path(const struct settings_option *option, const char *text, char *field,
		       text_list *warnings)
{
	if (!is_windows_path(text)) {
		AUTO_FREE char *path = paths_expand_home(text);

		return parse_text(path, field, PATH_MAX);
	}
	bool is_folder = option->offset == offsetof(struct settings, general.save_file_location);

	if (warnings)
		vector_push(warnings,
			    text_format("%s: '%.200s' is a Windows path; %s", option->key, text,
					is_folder ? "the current folder is used instead" :
						    "it is ignored"));
	*field = '\0';
	return true;
}

static bool parse_value(const struct settings_option *option, const char *text, void *field,
			text_list *warnings)
{
	switch (option->type) {
	case SETTING_SWITCH:
		return parse_switch(text, field);
	case SETTING_NUMBER:
	case SETTING_ADDRESS:
		return parse_number(option, text, field);
	case SETTING_OUTPUT_TYPE:
		return parse_output_type(text, field);
	case SETTING_FILE_NAME:
		return *text && !strchr(text, '/') &&
		       parse_text(text, field, LONGEST_FILE_PREFIX + 1);
	case SETTING_PATH:
	case SETTING_CATALOG:
		return parse_path(option, text, field, warnings);
	default:
		return parse_text(text, field, SETTING_TEXT_SIZE);
	}
}

bool settings_option_must_stay_on(const struct settings_option *option, const char *text)
{
	bool enabled;

	return option->always_on && parse_switch(text, &enabled) && !enabled;
}

struct error *settings_option_parse(const struct settings_option *option, const char *text,
				    struct settings *settings, text_list *warnings)
{
	AUTO_FREE char *value = text_copy(text + strspn(text, " \t"));

	for (size_t end = strlen(value); end && isblank((unsigned char)value[end - 1]);)
		value[--end] = '\0';
	AUTO_FREE char *safe = text_make_safe(text_copy(value));

	if (strcmp(safe, value) != 0)
		return error_new("'%.80s' has a control character, or is not UTF-8", safe);
	if (settings_option_must_stay_on(option, value))
		return error_new("the %s is always on and cannot be disabled", option->always_on);
	if (parse_value(option, value, (char *)settings + option->offset, warnings))
		return NULL;
	AUTO_FREE char *range = settings_option_range(option);

	if (!*value)
		return error_new("the value is missing; expected %s", range);
	AUTO_FREE char *shown = text_make_safe(text_format("%.80s", value));

	return error_new("'%s' is not allowed; expected %s", shown, range);
}

struct error *settings_option_check(const struct settings_option *option,
				    const struct settings *settings)
{
	const char *text = (const char *)settings + option->offset;

	if (option->type == SETTING_CATALOG && *text) {
		AUTO_CATALOG struct catalog catalog = { 0 };

		return catalog_load(&catalog, text);
	}
	return option->type == SETTING_TRACE_POINT && *text ?
		       settings->options->check(option, settings) :
		       NULL;
}

struct error *settings_option_set(const struct settings_option *option, const char *text,
				  struct settings *settings, text_list *warnings)
{
	AUTO_FREE struct settings *changed = memory_copy(settings, sizeof(*settings));

	TRY(settings_option_parse(option, text, changed, warnings));
	TRY(settings_option_check(option, changed));
	*settings = *changed;
	return NULL;
}

void settings_set_defaults(struct settings *settings, const struct option_table *table)
{
	memset(settings, 0, sizeof(*settings));
	settings->options = table;
	vector_for_each(option, &table->rows)
		error_free(settings_option_parse(option, option->initial, settings, NULL));
}
