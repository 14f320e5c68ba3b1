/*
 * Tells apart the functions of one binary that have one name, such as two static ones. Each gets
 * a variant: the name of its source file where that is enough, and else its start.
 */
#pragma once

#include "base/map64.h"
#include "base/vector.h"

struct profile;

struct name_variant {
	uint32_t earlier;    /* the function of this name that came before it, or NO_ID */
	const char *variant; /* NULL while it has the name to itself */
};

/* A zeroed one is empty. */
struct duplicate_names {
	VECTOR(struct name_variant) of_function;
	struct map64 latest[2]; /* by binary and name; [1] has the inlined ones */
};

/* Takes in the functions that the profile has gained. */
void duplicate_names_update(struct profile *profile);

/* Where a function starts: "0x1a40", or in a language "cart.py:12". The caller frees it. */
char *duplicate_names_start(const struct profile *profile, uint32_t function);

void duplicate_names_free(struct duplicate_names *names);
