/*
 * What is known of the code objects that samples have met. Each is read once for a process and all
 * that it forks, and is then known even after it has been freed.
 */
#pragma once

#include "base/intern.h"
#include "profile/recorder.h"
#include "runtimes/python/line_table.h"
#include "runtimes/python/qualified_names.h"
#include "runtimes/python/result.h"
#include "runtimes/scan_budget.h"

struct python_known_code {
	const char *name, *file; /* the file may be NULL */
	uint32_t first_line;
	python_lines lines;	   /* empty if the object had been freed */
	bool was_read;		   /* not yet, if its process had ended */
	struct cached_id function; /* the caller's own */
};

/* A zeroed one is empty. */
struct python_codes {
	struct map64 by_capture;
	VECTOR(struct python_known_code) known;
	struct intern_pool texts;
	struct python_modules modules;
	size_t line_count;
	struct scan_budget budget; /* for long line tables */
};

/*
 * NULL if the frame has no name. The result lasts until the next call. `family` is the same for
 * processes that share addresses by a fork.
 */
struct python_known_code *python_codes_find(struct python_codes *codes,
					    struct python_reader *reader, uint64_t family,
					    const struct python_call *call);

void python_codes_free(struct python_codes *codes);
