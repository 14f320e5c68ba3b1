/*
 * Folded stacks, as flamegraph.pl reads them: "thread;root;...;leaf COUNT". The count is in the
 * measure's unit, so for CPU time it is milliseconds.
 */
#pragma once

#include <stdio.h>

#include "profile/query/selection.h"

void folded_write(const struct selection *selection, const struct filter *filter, FILE *out);
