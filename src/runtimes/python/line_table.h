/* The lines of a code object's instructions. 3.9, 3.10 and 3.11 each brought a new encoding. */
#pragma once

#include "base/vector.h"

struct python_line {
	uint32_t end;  /* of its instructions, in bytes; they start where the last entry's end */
	uint32_t line; /* 0 for instructions that have none */
};

typedef VECTOR(struct python_line) python_lines;

/* `minor` is Python's minor version. */
void python_lines_decode(python_lines *lines, uint32_t minor, uint32_t first_line,
			 const uint8_t *table, size_t size);

/* The line of the instruction at that offset, or 0. */
uint32_t python_lines_find(const python_lines *lines, uint32_t instruction);
