/* What the two halves of the Firefox export share. */
#pragma once

#include "report/export/formats.h"
#include "report/json.h"

enum gecko_category {
	GECKO_OTHER,
	GECKO_USER,
	GECKO_KERNEL,
	GECKO_GENERATED,
	GECKO_LANGUAGE,
	GECKO_CATEGORY_COUNT
};

/* A table is {"schema": {COLUMN: INDEX}, "data": [ROW]}. The columns end with NULL. */
void gecko_open_table(yajl_gen json, const char *name, const char *const *columns);
void gecko_close_table(yajl_gen json);

/* In gecko_tracks.c. */

/* Whether there are marks or tracks to write. They need a thread of their own. */
bool gecko_has_tracks(const struct export_source *source);

/* These write the members "markers", "markerSchema" and "counters". NULL has no markers. */
void gecko_write_markers(yajl_gen json, const struct export_source *source,
			 struct intern_pool *strings);
void gecko_write_marker_schema(yajl_gen json);
void gecko_write_counters(yajl_gen json, const struct export_source *source);
