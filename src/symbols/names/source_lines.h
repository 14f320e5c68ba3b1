/* From addresses to source lines, by DWARF. */
#pragma once

#include <elfutils/libdw.h>

#include "base/vector.h"

struct unit_range {
	uint64_t start, end;
	Dwarf_Off unit;
};

/* Which compilation unit covers what. libdw's own lookup needs a table that clang leaves out. */
typedef VECTOR(struct unit_range) unit_index;

void source_lines_index(unit_index *index, Dwarf *dwarf);

/* Returns the line and sets the file's path, which the caller frees; or returns 0. */
uint32_t source_lines_find(const unit_index *index, Dwarf *dwarf, uint64_t address, char **file);
