/* A script's path, and where its lines start. V8 works out lines only when it needs them itself. */
#pragma once

#include "runtimes/scan_budget.h"
#include "runtimes/v8/heap.h"

struct v8_script {
	char *path;
	bool has_lines;
	uint32_t length;
	int32_t first_line, first_column; /* from 0, where the source is part of a larger file */
	id_vector line_starts;		  /* of all lines but the first */
};

/* Returns false, and leaves nothing to free, unless the object is the script with that id. */
bool v8_script_read(struct v8_heap *heap, uint64_t object, uint32_t id, struct scan_budget *budget,
		    struct v8_script *script);

/* The line and column of a character, from 1; or 0 and 0. */
uint32_t v8_script_line(const struct v8_script *script, int32_t character, uint32_t *column);

void v8_script_free(struct v8_script *script);
