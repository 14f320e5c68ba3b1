/* Halves the older readings of every track. Sums stay exact, and levels keep their extremes. */
#pragma once

#include "profile/profile.h"

void thin_tracks(struct profile *profile);
