/*
 * Replaces a file that the user owns and edits, all at once: a reader sees the old text or the
 * new, and two writers take turns.
 */
#pragma once

#include "config/file/encoding.h"

struct replacement {
	char *path;    /* with symbolic links followed, so that they stay */
	int folder_fd; /* holds the lock */
	int old_fd;    /* the present file, to read; -1 if there is none */
};

/* Waits for its turn and opens the present file. Needs replacement_end() even if it fails. */
struct error *replacement_begin(struct replacement *replacement, const char *path);

/* Puts a file with this text, and the old one's owner and mode, in the old one's place. */
struct error *replacement_commit(struct replacement *replacement, const struct encoding *encoding,
				 const char *text);

void replacement_end(struct replacement *replacement);

#define AUTO_REPLACEMENT CLEANUP(replacement_end)
