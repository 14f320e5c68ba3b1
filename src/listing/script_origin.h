/*
 * Finds the source files of a language's functions, which have no binary to vouch for them. While
 * the process runs, a path means what it means to that process.
 */
#pragma once

#include <sys/stat.h>

#include "profile/profile.h"
#include "symbols/files/file_root.h"

/* A zeroed one has not been opened. */
struct script_origin {
	const struct profile *profile;
	/* Why a path cannot be taken to mean this machine's file of that name; or NULL. */
	const char *why_elsewhere;
	bool is_running; /* the process still is, and the rest is set */
	struct file_root root, working_folder;
	uid_t owner;
	uint64_t started; /* nanoseconds since 1970 */
};

/* The thread is one that ran the function, or NO_ID. The profile must outlive the origin. */
void script_origin_open(struct script_origin *origin, const struct profile *profile,
			uint32_t thread);

/* Opens the regular file that the process meant by the path, or returns -1 with errno set. */
int script_origin_find(const struct script_origin *origin, const char *path);

/* Fails if the file may not be shown. `is_doubtful`: it has changed since the process started. */
struct error *script_origin_check(const struct script_origin *origin, const char *path,
				  const struct stat *status, bool *is_doubtful);

void script_origin_close(struct script_origin *origin);
