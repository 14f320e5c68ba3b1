/* Whether chance could explain the difference between two sides. docs/diff.md has the rules. */
#pragma once

#include "report/diff/side.h"

/* Of two sums, each of which belongs to the side before it. */
bool noise_explains(const struct side *before, const struct side_sum *old, const struct side *after,
		    const struct side_sum *new);

/* Of all rows together, which the kernel may have counted. */
bool noise_explains_total(const struct side *before, const struct side *after);

/* Whether a row's change, which is no noise, could be time that went into or out of [unsampled]. */
bool noise_unseen_time_explains(const struct side *before, const struct side_sum *old,
				const struct side *after, const struct side_sum *new);
