/* Section headers are never loaded. This works out those that matter from what is. */
#pragma once

#include <elf.h>

#include "base/vector.h"

struct loaded_file {
	VECTOR(char) bytes; /* untrusted; each segment is at its offset in the file */
	VECTOR(Elf64_Phdr) segments;
	uint64_t bias; /* what loading added to the addresses */
};

/* Appends headers for the code, the notes, the unwind tables and the dynamic symbols. */
void loaded_sections_add(struct loaded_file *file);
