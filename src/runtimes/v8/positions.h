/* Decodes the tables that lead from an offset in code or bytecode to a place in the source. */
#pragma once

#include "runtimes/v8/heap.h"

#define V8_NO_POSITION (-1)
#define V8_NOT_INLINED (-1)

struct v8_position {
	int32_t character; /* its index in the script, or V8_NO_POSITION */
	int32_t inlining;  /* the inlined call that it lies in, or V8_NOT_INLINED */
};

/* It holds from its offset up to the next one's. */
struct v8_position_entry {
	uint32_t offset;
	struct v8_position position;
};

typedef VECTOR(struct v8_position_entry) v8_positions;

struct v8_inlining {
	struct v8_position call; /* in its caller */
	uint32_t function;	 /* NO_ID if it could not be read */
};

typedef VECTOR(struct v8_inlining) v8_inlinings;

/* Unpacks V8's own 64 bits. */
struct v8_position v8_position_unpack(uint64_t packed);

/* Decodes a source position table. A table that is broken gives no entries. */
void v8_positions_decode(const struct v8_layout *layout, const v8_bytes *table,
			 v8_positions *positions);

/*
 * Gives baseline code the positions of its bytecode. `table` has the length of the code for each
 * bytecode in turn. Tables that do not fit each other give no entries.
 */
void v8_positions_of_baseline(const struct v8_layout *layout, const v8_bytes *table,
			      const v8_bytes *bytecode, const v8_positions *of_bytecode,
			      v8_positions *positions);

struct v8_position v8_positions_find(const v8_positions *positions, uint32_t offset);
