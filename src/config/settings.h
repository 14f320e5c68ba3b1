/*
 * Every setting, as one plain value that can be copied and handed to another thread. What each
 * one means, its range and its default are in the table of options (config/options.h).
 */
#pragma once

#include <limits.h>

#include "base/common.h"

enum output_type {
	OUTPUT_FILE_SYSTEM,
	OUTPUT_DEBUG_PORT,
};

#define SETTING_TEXT_SIZE 256
#define MAX_SAMPLERS 32

/* An index into the list of samplers. */
typedef unsigned int sampler_id;

/* No sampler: the owner of the options in [general]. */
#define SAMPLER_NONE MAX_SAMPLERS

struct general_settings {
	char version[SETTING_TEXT_SIZE];
	enum output_type output_type;
	char debug_port[PATH_MAX]; /* empty: standard output */
	char file_prefix[SETTING_TEXT_SIZE];
	char save_file_location[PATH_MAX]; /* empty: the current folder */
	uint64_t profiling_period;	   /* seconds of a timed run */
	bool record_arguments;
	uint64_t history_mb;
	bool debug_info;
	char source_paths[SETTING_TEXT_SIZE]; /* FROM=TO:FROM=TO */
};

struct sampler_settings {
	bool enabled;
	bool hidden;
	uint64_t period_ms; /* 0 for a sampler that has no period */
};

struct settings {
	const struct option_table *options;
	struct general_settings general;
	struct sampler_settings samplers[MAX_SAMPLERS];
	/* The samplers' other options, each where the table has placed it. */
	_Alignas(uint64_t) char sampler_values[8 * PATH_MAX];
};

/*
 * The value of a sampler's own option, such as "nos.task_address". The key must exist, with a type
 * to match; a switch reads as 0 or 1. A trace point is held as the user typed it; empty is none.
 */
uint64_t settings_number(const struct settings *settings, const char *key);
const char *settings_text(const struct settings *settings, const char *key);
