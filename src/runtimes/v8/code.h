/*
 * The machine code that V8 has compiled in a process, found from an address within it. The
 * collector frees and moves code, so what is known of it is checked again for later samples.
 */
#pragma once

#include "runtimes/v8/functions.h"

enum v8_code_kind {
	V8_CODE_OTHER,
	V8_CODE_REGEXP,
	V8_CODE_BASELINE,
	V8_CODE_OPTIMISED
};

/* What tells one piece of code from the next at the same address. */
struct v8_code_header {
	uint64_t start, object, data, table;
	uint32_t size, kind;
};

struct v8_code {
	struct v8_code_header header;
	enum v8_code_kind kind;
	uint64_t first_seen, last_seen; /* clock_now() when it was read */
	uint32_t function;		/* NO_ID if unknown, as that of baseline code is at first */
	v8_positions positions;
	v8_inlinings inlinings;
};

/* Set `functions` in a zeroed one. */
struct v8_codes {
	struct v8_functions *functions;
	VECTOR(struct v8_code) codes; /* by address, and not overlapping */
	/* Blocks in which a search found no code object, as in WebAssembly; for a second. */
	struct map64 barren_blocks;
	uint64_t barren_since;
	size_t bytes; /* about what it holds */
};

/* The code at an address that ran at that time, or NULL. The pointer lasts until the next call. */
struct v8_code *v8_codes_find(struct v8_codes *codes, uint64_t address, uint64_t time);

/* Leaves it empty, and ready for use. */
void v8_codes_clear(struct v8_codes *codes);
