/*
 * Tells whether a catalog is of this machine's processor. A CPU is named VENDOR-FAMILY-MODEL on
 * x86, with the model as two hexadecimal digits, and arm-IMPLEMENTER-PART on ARM:
 * GenuineIntel-6-3A, arm-41-D03.
 */
#pragma once

#include "base/vector.h"

struct processor_match {
	id_vector cpus; /* those that match; the caller frees it */
	bool all;
	bool is_x86;
};

/* Finds the CPUs in ROOT/proc/cpuinfo that match one of the shell patterns, between commas. */
struct processor_match processor_find(const char *root, const char *patterns);

/* The patterns for a folder of OProfile's, such as /usr/share/oprofile/i386/core_2; or NULL. */
const char *processor_of_oprofile_folder(const char *folder);
