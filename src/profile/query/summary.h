/* The summary table: what was profiled, how, and how well. */
#pragma once

#include "profile/query/selection.h"

struct table summary_table(const struct selection *selection);
