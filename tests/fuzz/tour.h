/* Does to a profile all that `report`, `export` and `diff` can, and draws its timeline. */
#pragma once

#include "profile/profile.h"

/* The bits of `choices` pick the measure, interval, filters, grouping and format. */
void tour_profile(struct profile *profile, uint32_t choices);
