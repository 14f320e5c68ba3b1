/* Two recordings compared, as `pitop diff` asks. */
#pragma once

#include "report/diff/matching.h"
#include "report/scope.h"

struct diff_input {
	struct profile *profile;
	const char *name; /* for messages */
};

struct diff {
	struct scope scopes[SIDE_COUNT];
	struct matching matching;
	struct side sides[SIDE_COUNT];
	struct table table;
	text_list notes, caveats;
};

/*
 * Fills a zeroed diff. Free it even if this fails. A thread, binary or function of the words
 * need be in only one of the recordings.
 */
struct error *diff_make(struct diff *diff, const struct diff_input inputs[SIDE_COUNT],
			const struct scope_words *words);
void diff_free(struct diff *diff);

#define AUTO_DIFF CLEANUP(diff_free)
