/* perf's copies of the binaries that it has sampled, in ~/.debug or $PERF_BUILDID_DIR. */
#pragma once

#include "base/common.h"

/* perf pads a short id with zeros, and keeps only the start of a long one. */
bool build_id_is_recorded_one(const char *actual, const char *recorded);

/*
 * The path of "elf", "vdso" or "kallsyms" for a build id; with "", that of the file which older
 * caches have instead. The caller frees it.
 */
char *build_id_cache_path(const char *build_id, const char *name);
