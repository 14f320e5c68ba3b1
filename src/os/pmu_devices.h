/* The kernel's performance monitoring units (PMUs), each of which is a folder in ROOT/sys. */
#pragma once

#include "base/text.h"

/* A format that takes the root. */
#define PMU_DEVICES "%s/sys/bus/event_source/devices"

#define PMU_NO_COUNTERS                                                                           \
	"this machine has no hardware counters, as is usual in a virtual machine; events of the " \
	"kernel, such as page-faults, do not need them"

bool pmu_has_core_counters(const char *root);

/* Adds the folders of all PMUs, in order. Returns false if they cannot be read. */
bool pmu_list_all(const char *root, text_list *folders);

/* Adds the folders of the PMUs that count on CPU cores: one for each kind of core. */
void pmu_list_cores(const char *root, text_list *cores);

bool pmu_has_file(const char *folder, const char *name);

/*
 * Adds a folder's entries in order, as paths or as names, but for those with a dot when names are
 * asked for: EVENT.scale is not an event. Returns false with errno set if it cannot be read.
 */
bool pmu_list_folder(const char *folder, bool as_paths, text_list *entries);
