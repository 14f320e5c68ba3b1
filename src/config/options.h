/*
 * The table of options: one row for each setting, with its type, range, default and help. The
 * defaults, the file, the command line, the dialogs and the manual page all come from it. Only the
 * rows of [general] are written here. The samplers add theirs: see samplers_options().
 */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "config/settings.h"

/* In order of the size of their values. */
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

struct settings_option {
	const char *key; /* section.name */
	enum settings_type type;
	const char *initial; /* the default, as it is written in a file */
	const char *title;   /* in the dialogs; NULL for an option that they do not list */
	const char *help;

	/* Numbers. */
	uint64_t minimum, maximum;
	const char *unit; /* or NULL */

	/* Trace points. */
	const char *number_catalog; /* the built-in catalog that a bare number comes from */
	unsigned int counter;	    /* N of perfcounterN, or 0 for any counter */

	/* The table fills these in. */
	sampler_id sampler;
	size_t offset;	       /* of the value in struct settings */
	const char *always_on; /* of a switch that cannot be turned off: its sampler's name */
};

/*
 * Says what is wrong with the value of a trace-point option, or returns NULL. Only the machine
 * knows which events exist, so whoever makes the table passes this in.
 */
typedef struct error *trace_point_checker(const struct settings_option *option,
					  const struct settings *settings);

/* A sampler's section, which starts with the keys `enabled` and `hidden`. */
struct sampler_section {
	const char *id;
	const char *summary;   /* the help of `enabled` */
	bool enabled;	       /* by default */
	const char *always_on; /* the sampler's name if it cannot be disabled, or NULL */
};

struct option_table {
	/* A section at a time, and within it in the order of its dialog. */
	VECTOR(struct settings_option) rows;
	VECTOR(struct sampler_section) samplers;
	trace_point_checker *check;
	size_t bytes_placed; /* in settings.sampler_values */
};

/* Starts a table with [general]. It borrows all texts, and is never freed. */
void option_table_init(struct option_table *table, trace_point_checker *check);

void option_table_add_sampler(struct option_table *table, struct sampler_section section);

/* Adds to the last sampler's section. The value of `sampling_period_ms` is its period_ms. */
void option_table_add(struct option_table *table, struct settings_option option);

/* The settings of someone who has no settings file. */
void settings_set_defaults(struct settings *settings, const struct option_table *table);

/* The option with this key in any letter case, or NULL. */
const struct settings_option *settings_option_lookup(const struct option_table *table,
						     const char *key);

/* The same for a key that a user typed: an unknown one is a usage error with the nearest keys. */
struct error *settings_option_find(const struct option_table *table, const char *key,
				   const struct settings_option **option);

/* The option `enabled` of a sampler. */
const struct settings_option *settings_switch_of(const struct option_table *table,
						 sampler_id sampler);

/* The catalog that is set in the option's section, or "". */
const char *settings_catalog_of(const struct settings_option *option,
				const struct settings *settings);

/* The part of the key after the section. */
const char *settings_option_name(const struct settings_option *option);

/* What the option takes, in words: "a whole number from 1 to 10000 ms". The caller frees it. */
char *settings_option_range(const struct settings_option *option);

/* The values of an option that has only a few, and NULL after the last. */
const char *settings_option_choice(const struct settings_option *option, size_t index);

/* The value as a file holds it. The caller frees it. */
char *settings_option_format(const struct settings_option *option, const struct settings *settings);

/*
 * Sets one value from its text. A wrong value is an error that says what is allowed, without
 * naming the key, and changes nothing. `warnings` may be NULL.
 */
struct error *settings_option_set(const struct settings_option *option, const char *text,
				  struct settings *settings, text_list *warnings);

/*
 * The two halves of settings_option_set(), for setting several values at once. A trace point
 * can only be checked when its section's catalog is known, so parse them all and then check.
 * The error of a name that another machine may know has the system code ENOENT.
 */
struct error *settings_option_parse(const struct settings_option *option, const char *text,
				    struct settings *settings, text_list *warnings);
struct error *settings_option_check(const struct settings_option *option,
				    const struct settings *settings);

/* Whether the value would switch off a sampler that is always on. */
bool settings_option_must_stay_on(const struct settings_option *option, const char *text);
