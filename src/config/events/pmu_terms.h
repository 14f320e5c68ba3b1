/* Encodes the terms of PMU/TERMS/ by the format/ and events/ folders of one PMU. For pmu.c. */
#pragma once

#include "config/events/trace_point.h"

/* Sets the encoding's configs, and the point's scale and unit if the event has them. */
struct error *pmu_encode_terms(const char *folder, const char *terms,
			       struct trace_point_encoding *encoding, struct trace_point *point);

/*
 * Adds a folder's entries in order, as paths or as names, but for those with a dot when names are
 * asked for: EVENT.scale is not an event. Returns false with errno set if it cannot be read.
 */
bool pmu_list_folder(const char *folder, bool as_paths, text_list *entries);
