/* The judgement of `pitop diff --fail-above`. */
#pragma once

#include "report/diff/diff.h"

/*
 * Why the recording does not hold all of the work, as in "whose command failed with status 3", or
 * NULL. The caller frees it.
 */
char *gate_find_flaw(const struct profile *profile);

/*
 * Fails if the total grew by more than `limit` per cent, or if the recordings cannot show that it
 * did not. One that passes only for lack of samples gets a warning.
 */
struct error *gate_judge(const struct diff *diff, const struct diff_input inputs[SIDE_COUNT],
			 double limit, text_list *warnings);
