/* The summary table: what was profiled, how, and how well. */
#pragma once

#include "profile/query/selection.h"

struct table summary_table(const struct selection *selection);

/* "on", "off" or "unavailable: why". The caller frees it. */
char *summary_state_text(const struct profile *profile, struct state_record state);
