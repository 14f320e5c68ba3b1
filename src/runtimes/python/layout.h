/* Where each version of CPython keeps what pitop reads. */
#pragma once

#include "base/common.h"
#include "runtimes/python/capture.h"

#define PYTHON_OLDEST_MINOR 9
#define PYTHON_NEWEST_MINOR 14

/* Sets `minor` and the offsets that the version's headers give. False for an unknown version. */
bool python_layout_of(struct python_plan *plan, uint32_t minor, bool is_free_threaded);

/*
 * From 3.13, _PyRuntime starts with a table of the offsets in that very build, and these replace
 * those from the headers. Returns false if the table is not as it should be.
 */
bool python_layout_adopt(struct python_plan *plan, const uint64_t *table, size_t words);
