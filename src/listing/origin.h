/* Finds on this machine the binary that a profile speaks of, and its source files. */
#pragma once

#include "listing/script_origin.h"
#include "symbols/binary.h"

/* A zeroed one has not been opened. */
struct origin {
	const struct profile *profile;
	char *path_map;		     /* general.source_paths */
	struct binary *binary;	     /* NULL unless it is shown to be the one that was profiled */
	char *why_not;		     /* then, the reason */
	bool differs;		     /* a file is there, but it is another */
	char *root;		     /* the process's, if the binary was found only through that */
	struct script_origin script; /* open in place of all that for a language's function */
};

/* The profile must outlive it. */
void origin_open(struct origin *origin, const struct profile *profile, uint32_t binary,
		 const char *path_map);

/* The same for a function of a language. The thread is one that ran it, or NO_ID. */
void origin_open_script(struct origin *origin, const struct profile *profile, uint32_t thread,
			const char *path_map);

/* As origin_read_source(). `is_doubtful`: the file has changed since the process started. */
struct error *origin_read_script(const struct origin *origin, const char *path, text_list *lines,
				 bool *is_doubtful);

/*
 * The lines of a source file, safe to show and without tabs. Fails, with the reason, unless the
 * file can be taken for the one that was compiled. The path may come from anyone.
 */
struct error *origin_read_source(const struct origin *origin, const char *path, text_list *lines);

void origin_close(struct origin *origin);
