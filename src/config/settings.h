/*
 * Every setting, as one plain value that can be copied and handed to another thread. What each
 * one means, its range and its default are in the table of options (config/options.h).
 */
#pragma once

#include <limits.h>

#include "base/common.h"
#include "config/sampler_ids.h"

/* While gfc.stack_copy_kb is at its default, the copy grows where stacks need more. */
#define DEFAULT_STACK_COPY_KB 32
#define LARGEST_STACK_COPY_KB 63 /* a perf record has less than 64 kB */

enum output_type {
	OUTPUT_FILE_SYSTEM,
	OUTPUT_DEBUG_PORT,
};

#define SETTING_TEXT_SIZE 256
#define PEC_COUNTERS 2
#define L2_COUNTERS 4
#define INTERCONNECT_COUNTERS 2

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

/* A trace point is held as the user typed it; empty is none. */
struct settings {
	struct general_settings general;
	struct sampler_settings samplers[SAMPLER_COUNT];
	struct {
		char event[SETTING_TEXT_SIZE]; /* empty: CPU time */
		uint64_t event_period;	       /* 0: automatic */
	} gpp;
	struct {
		uint64_t stack_copy_kb;
	} gfc;
	struct {
		char counters[PEC_COUNTERS][SETTING_TEXT_SIZE];
		uint64_t periods[PEC_COUNTERS]; /* 0: automatic */
		char catalog[PATH_MAX];
	} pec;
	struct {
		char l2_counters[L2_COUNTERS][SETTING_TEXT_SIZE];
		char interconnect_counters[INTERCONNECT_COUNTERS][SETTING_TEXT_SIZE];
		char catalog[PATH_MAX];
	} l2i;
	struct {
		uint64_t task_address;
		uint64_t address_space_start;
		uint64_t address_space_end;
	} nos;
	struct {
		uint64_t look_period_ms;
	} wait;
};

/* The sampler's id as users write it, which is also its section: "gpp". */
const char *sampler_id_name(enum sampler_id id);
