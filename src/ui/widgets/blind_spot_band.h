/* The warnings of [unsampled] time and [truncated] stacks, under the tables that they concern. */
#pragma once

#include "ui/app.h"

/* Takes the rows that it needs, if any, from the bottom of the area. */
void blind_spot_band_draw(const struct app *app, struct rect *area);
