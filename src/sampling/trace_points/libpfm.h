/*
 * This processor's own events, from libpfm4. The library is loaded on first use, because its
 * tables cost every start a millisecond and 2 MB. Any thread may call these.
 */
#pragma once

#include "sampling/trace_points/trace_point.h"

/* Resolves [PMU::]EVENT[:MASK…]. Leaves the point empty if there is no such event. */
struct error *libpfm_resolve(const char *root, const char *text, struct trace_point *point);

/* Its strings last only for the visit. */
struct libpfm_event {
	const char *name; /* EVENT or EVENT:MASK, with PMU:: unless it is the only core PMU */
	const char *description;
	uint64_t code;	     /* with the mask in the second byte */
	unsigned int pmu_id; /* equal for the events of one PMU */
};

typedef void libpfm_visitor(const struct libpfm_event *event, void *context);

/* Visits each event of this processor and each unit mask. The visitor must not use libpfm4. */
void libpfm_list(libpfm_visitor *visit, void *context);
