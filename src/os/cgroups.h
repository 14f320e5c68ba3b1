/* The cgroups of this system. */
#pragma once

#include "base/text.h"

/*
 * The path of a process's cgroup, or NULL if it is gone. That is the one in the unified hierarchy;
 * where that is the root, the one in systemd's or the CPU's hierarchy of version 1. The caller
 * frees it.
 */
char *cgroups_read_process(uint32_t pid);

/* Adds the path of every cgroup in those hierarchies. */
void cgroups_list(text_list *paths);

/* Where the unified hierarchy is mounted, or NULL. The caller frees it. */
char *cgroups_unified_folder(void);

/*
 * Adds the folders, in the unified hierarchy, of the outermost cgroups that a user means by this
 * name. Adds none if there are more than `most`, or one exists only in version 1.
 */
void cgroups_find_folders(const char *typed, size_t most, text_list *folders);
