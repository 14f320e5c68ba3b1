/* Follows the /tmp/perf-PID.map of one process as it appears, grows, or is written anew. */
#pragma once

#include <sys/stat.h>

#include "runtimes/perf_map/jit_map.h"

#define JIT_FILE_TAIL 256

struct jit_file {
	int folder; /* the process's own /tmp, or -1 if that is out of reach */
	char name[32];
	uid_t owner;
	uint64_t born; /* when the process started, in nanoseconds since 1970 */

	int fd;
	off_t offset;
	char tail[JIT_FILE_TAIL]; /* what lies before the offset, to notice a rewrite */
	size_t bytes_read;	  /* of all versions of the file together */
};

/* Call it while the process runs: its /tmp then stays within reach after it has ended. */
void jit_file_open(struct jit_file *file, uint32_t pid);

/* Only a regular file with one name counts, which belongs to that user or to root. */
bool jit_file_is_trusted(const struct stat *status, uid_t owner);

/*
 * Opens the file if it is new and trusted, and returns whether it was. What it holds from before
 * the process started is passed over.
 */
bool jit_file_find(struct jit_file *file);

/* Feeds the map what is new. */
void jit_file_read(struct jit_file *file, struct jit_map *map);

void jit_file_close(struct jit_file *file);
