/*
 * Tells apart the functions of one binary that have one name, such as two static ones. Each gets
 * a variant: the name of its source file where that is enough, and else its start.
 */
#pragma once

#include "base/map64.h"
#include "base/vector.h"

struct profile;

struct namesake {
	uint32_t earlier;    /* the function of this name that came before it, or NO_ID */
	const char *variant; /* NULL while it has the name to itself */
};

/* A zeroed one is empty. */
struct namesakes {
	VECTOR(struct namesake) of_function;
	struct map64 latest[2]; /* by binary and name; [1] has the inlined ones */
};

/* Takes in the functions that the profile has gained. */
void namesakes_update(struct profile *profile);

/* The inlined copies of a function that also has code of its own, or NO_ID. */
uint32_t namesakes_inlined_copies(const struct profile *profile, uint32_t function);

void namesakes_free(struct namesakes *namesakes);
