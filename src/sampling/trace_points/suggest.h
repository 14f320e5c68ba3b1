/* The ending that every error about an unknown event has. */
#pragma once

#include <errno.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/nearest.h"

/* Adds the nearest names, and marks the error as one that another machine may not give. */
static inline struct error *suggest_nearest(struct error *error, const struct nearest *nearest)
{
	AUTO_FREE char *names = nearest_list(nearest, 3);

	error->system_code = ENOENT;
	if (names)
		return error_append(error, "; did you mean %s?", names);
	return error_append(error, "; `pitop events` lists the trace points");
}
