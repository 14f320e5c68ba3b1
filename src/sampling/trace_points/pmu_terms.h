/* Encodes the terms of PMU/TERMS/ by the format/ and events/ folders of one PMU. For pmu.c. */
#pragma once

#include "sampling/trace_points/trace_point.h"

/* Sets the encoding's configs, and the point's scale and unit if the event has them. */
struct error *pmu_encode_terms(const char *folder, const char *terms,
			       struct trace_point_encoding *encoding, struct trace_point *point);
