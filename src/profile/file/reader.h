/* Reads a recording, a batch at a time. */
#pragma once

#include "base/error.h"
#include "profile/records.h"

struct recording_reader {
	int fd; /* the caller's; a pipe will do */
	const char *name;
	/* The batch's ids are not checked yet. An error counts as damage to its chunk. */
	struct error *(*accept)(struct recording_reader *reader, const struct batch *batch);

	/* Of the part that was read and is good. */
	uint64_t size, end_time;
	bool finished;
	char *warning; /* set where the file ends early or is damaged; the caller frees it */
};

/* Reads to the end or to the first damage. It is an error only if nothing can be used. */
struct error *recording_read(struct recording_reader *reader);
