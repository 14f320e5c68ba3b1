/* Turns a catalog's entry into a trace point: by its code at home, by its equivalent elsewhere. */
#pragma once

#include "config/catalog/catalog.h"
#include "config/catalog/processor.h"
#include "sampling/trace_points/trace_point.h"

struct catalog_choice {
	const struct catalog *catalog;
	const struct catalog_event *event;
	const char *masks; /* words between colons, or "" */
	const char *label; /* what the note calls it: "arm11 7" */
};

/* `own` is what processor_find() gives for the catalog's processors. */
struct error *catalog_resolve(const struct catalog_choice *choice,
			      const struct processor_match *own,
			      const struct trace_point_scope *scope, struct trace_point *point);
