/* The part of a profile that a command line asks about: interval, measure and filters. */
#pragma once

#include "profile/query/selection.h"

/* As the user typed them; NULL where not given. */
struct scope_words {
	const char *from, *to, *measure, *function, *under;
	VECTOR(const char *) threads, binaries;
	dimension_id grouping;
	bool no_inline;
};

struct scope {
	struct selection selection;
	struct filter filter; /* points into this structure */
	key_vector picks[AXIS_COUNT], under;
	uint32_t function; /* or NO_ID */
};

/* Fills a zeroed scope. Free it even if this fails. */
struct error *scope_resolve(struct scope *scope, struct profile *profile,
			    const struct scope_words *words);
void scope_free(struct scope *scope);

#define AUTO_SCOPE CLEANUP(scope_free)

/* What a reader of its tables should know: samples that are missing, or not exact. */
void scope_add_caveats(const struct scope *scope, text_list *caveats);
