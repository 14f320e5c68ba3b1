/*
 * Finds the very file behind a mapping. Its path is only a hint: it may be another file's by now,
 * or in another root. What counts is the device, the inode and that inode's generation.
 */
#pragma once

#include <sys/stat.h>

#include "base/machine.h"
#include "symbols/files/file_root.h"

/* Who has a mapping, and since when. */
struct mapper {
	uint32_t pid, tid;
	struct file_root **root; /* the process's hold on its root, which is brought up to date */
	bool seen_in_proc;	 /* it is mapped now; else an event told of it a while ago */
	uint64_t since;		 /* the earliest that it can have been mapped, on CLOCK_MONOTONIC */
};

/* `path` is the mapping's, without " (deleted)". Returns a descriptor and its status, or -1. */
int mapped_file_open(struct file_roots *roots, const struct mapper *mapper,
		     const struct code_mapping *mapping, const char *path, struct stat *status);

/* Whether it has the mapping's inode. `own_way`: it was reached by the process's own path. */
bool mapped_file_has_numbers_of(int fd, const struct code_mapping *mapping, bool own_way);

/* Whether the file's times show that it was at most deleted since it was mapped. */
bool mapped_file_is_untouched(const struct stat *status, const struct mapper *mapper);

/* For a file that is not untouched: whether it still holds what was mapped. */
bool mapped_file_is_intact(int fd, const struct stat *status, const struct mapper *mapper,
			   const struct code_mapping *mapping);
