/*
 * Names the frames in processes' binaries: at once by their symbols, and again when their lines
 * and inlined functions have been found, or a debug file has been downloaded.
 */
#pragma once

#include "collect/names/downloads.h"
#include "collect/names/line_lookup.h"
#include "symbols/binary_store.h"
#include "symbols/names/code_name.h"

/* Set `binaries` in a zeroed one, and give it new `downloads`. */
struct user_names {
	struct binary_store *binaries; /* their labels are ids of the recorder */
	uint32_t epoch;		       /* of those ids, and of the questions that are open */
	bool symbols_only;	       /* the setting: no lines, inlined functions or downloads */
	struct line_lookup lines;
	struct downloads *downloads;
	/* A binary whose debug file has come, and the next of its sites to be named anew. */
	struct binary *renaming;
	size_t next_site;
};

/*
 * Call it before a stack is unwound. If the recorder has begun a new epoch, it drops the binaries'
 * sites and labels, and the answers that are on their way. Downloads go on.
 */
void user_names_check_epoch(struct user_names *names, const struct recorder *recorder);

/* Makes the frame of an address that has none yet. */
uint32_t user_names_frame(struct user_names *names, struct recorder *recorder,
			  struct binary *binary, uint64_t address);

/* The function of that name in a recorded binary, whose path is given too. */
uint32_t user_names_function(struct recorder *recorder, uint32_t binary, const char *path,
			     struct code_name name);

/*
 * Records the names that have become known; call it before taking a batch. Returns whether none
 * is still to come. With `last` it waits a little for them, and abandons downloads that have
 * stalled: take a batch and call it again, until it says so.
 */
bool user_names_catch_up(struct user_names *names, struct recorder *recorder, bool last);

/* Whether all that is still to come is downloads. */
bool user_names_only_download(const struct user_names *names);

void user_names_free(struct user_names *names);
