/* Takes apart what capture.h has read. */
#pragma once

#include "base/vector.h"
#include "runtimes/python/capture.h"

/* One frame. It points into the result. */
struct python_call {
	const struct python_frame *frame;
	const struct python_code *code;
	const struct python_text *name, *file; /* NULL if they were not read */
};

typedef VECTOR(struct python_call) python_calls;

/* Lists the frames from the root. Returns NULL if it is too short to be a result. */
const struct python_header *python_result_parse(const struct captured *captured,
						python_calls *calls);
