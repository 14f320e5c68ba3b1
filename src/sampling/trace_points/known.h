/* Every trace point that has a name, gathered once for listing, completing and suggesting. */
#pragma once

#include "config/catalog/catalog.h"
#include "sampling/trace_points/trace_point.h"

enum known_source {
	KNOWN_LINUX,
	KNOWN_PMU,
	KNOWN_LIBPFM,
	KNOWN_CATALOG,
	KNOWN_CATALOG_MASK,
	KNOWN_TRACEPOINT,
};

struct known_event {
	enum known_source source;
	const char *name;  /* as a setting takes it */
	const char *alias; /* or NULL */
	const char *description;
	uint64_t code;			   /* not of KNOWN_PMU and KNOWN_TRACEPOINT */
	unsigned int group;		   /* libpfm4's PMU, or an index in `catalogs` */
	const struct catalog_event *entry; /* of a catalog */
};

/* It owns its strings, which are safe to show. A zeroed one is empty. */
struct known_events {
	VECTOR(struct known_event) events;
	VECTOR(struct catalog) catalogs;
	char *tracepoints_missing; /* why tracepoints are not among them, or NULL */
	struct intern_pool texts;
};

/* Adds all that this machine and the scope's catalog know, leaving out what cannot be read. */
void known_events_gather(struct known_events *known, const struct trace_point_scope *scope);

/* Adds one catalog's entries, with its name before theirs if `qualified`. */
struct error *known_events_add_catalog(struct known_events *known, const char *name_or_path,
				       bool qualified);

void known_events_free(struct known_events *known);

#define AUTO_KNOWN_EVENTS CLEANUP(known_events_free)
