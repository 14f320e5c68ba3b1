/* Tells a program that is slow because it waits from one that is slow because it works. */
#pragma once

#include "profile/query/selection.h"

/*
 * Whether the selection is of CPU time, and its target used so little that the answer is more
 * likely among its waits. If so, sets how much it used: 100 is one core.
 */
bool idleness_points_to_waits(const struct selection *selection, double *cpu_percent);
