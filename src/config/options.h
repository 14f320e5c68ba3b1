/*
 * The table of options: one row for each setting, with its type, range, default and help. The
 * defaults, the file, the command line, the dialogs and the manual page all come from it.
 */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "config/settings.h"

enum settings_type {
	SETTING_SWITCH,	     /* bool */
	SETTING_NUMBER,	     /* uint64_t */
	SETTING_ADDRESS,     /* uint64_t, shown in hexadecimal */
	SETTING_OUTPUT_TYPE, /* enum output_type */
	SETTING_TEXT,	     /* char[SETTING_TEXT_SIZE], as are the next two */
	SETTING_FILE_NAME,
	SETTING_TRACE_POINT,
	SETTING_PATH, /* char[PATH_MAX], as is the next */
	SETTING_CATALOG,
};

/* The owner of the options in [general]. */
#define SAMPLER_NONE SAMPLER_COUNT

struct settings_option {
	const char *key; /* section.name */
	enum sampler_id sampler;
	enum settings_type type;
	size_t offset;	     /* in struct settings */
	const char *initial; /* the default, as it is written in a file */
	const char *title;   /* in the dialogs; NULL for an option that they do not list */
	const char *help;

	/* Numbers. */
	uint64_t minimum, maximum;
	const char *unit; /* or NULL */

	/* Trace points. */
	const char *number_catalog; /* the built-in catalog that a bare number comes from */
	unsigned int counter;	    /* N of perfcounterN, or 0 for any counter */
};

/* The rows, a section at a time, and within it in the order of its dialog. */
extern const struct settings_option settings_options[];
extern const size_t settings_option_count;

// NOLINTBEGIN(bugprone-macro-parentheses): option is a declaration
#define settings_for_each_option(option)                              \
	for (const struct settings_option *option = settings_options; \
	     option < settings_options + settings_option_count; option++)
// NOLINTEND(bugprone-macro-parentheses)

/* The settings of someone who has no settings file. */
void settings_set_defaults(struct settings *settings);

/* The option with this key in any letter case, or NULL. */
const struct settings_option *settings_option_lookup(const char *key);

/* The same for a key that a user typed: an unknown one is an error with the nearest keys. */
struct error *settings_option_find(const char *key, const struct settings_option **option);

/* The part of the key after the section. */
const char *settings_option_name(const struct settings_option *option);

/* What the option takes, in words: "a whole number from 1 to 10000 ms". The caller frees it. */
char *settings_option_range(const struct settings_option *option);

/* The values of an option that has only a few, and NULL after the last. */
const char *settings_option_choice(const struct settings_option *option, size_t index);

/* The value as a file holds it. The caller frees it. */
char *settings_option_format(const struct settings_option *option, const struct settings *settings);

/*
 * Says what is wrong with the value of a trace-point option, or returns NULL. Only the machine
 * knows which events exist, so whoever sets options passes this in: trace_point_check_setting().
 */
typedef struct error *trace_point_checker(const struct settings_option *option,
					  const struct settings *settings);

/*
 * Sets one value from its text. A wrong value is an error that says what is allowed, without
 * naming the key, and changes nothing. `warnings` may be NULL.
 */
struct error *settings_option_set(const struct settings_option *option, const char *text,
				  struct settings *settings, trace_point_checker *check,
				  text_list *warnings);

/*
 * The two halves of settings_option_set(), for setting several values at once. A trace point
 * can only be checked when its section's catalog is known, so parse them all and then check.
 * The error of a name that another machine may know has the system code ENOENT.
 */
struct error *settings_option_parse(const struct settings_option *option, const char *text,
				    struct settings *settings, text_list *warnings);
struct error *settings_option_check(const struct settings_option *option,
				    const struct settings *settings, trace_point_checker *check);

/* Whether the value would switch off the one sampler that is always on. */
bool settings_option_stops_gpp(const struct settings_option *option, const char *text);
