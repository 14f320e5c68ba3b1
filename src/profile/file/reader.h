/* Reads a recording into a profile. */
#pragma once

#include "profile/profile.h"

struct recording_reader {
	int fd; /* the caller's; a pipe will do */
	const char *name;
	/* If set, called after each chunk. */
	void (*progress)(struct recording_reader *reader);

	uint64_t size; /* of the part that was read and is good */
	char *warning; /* set where the file ends early or is damaged; the caller frees it */
};

/* Reads to the end or to the first damage. It is an error only if nothing can be used. */
struct error *recording_read(struct recording_reader *reader, struct profile *profile);
