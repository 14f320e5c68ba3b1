/* The table of functions that Go's runtime keeps for itself, and that stripping leaves in place. */
#pragma once

#include "symbols/elf_file.h"

enum go_format {
	GO_NONE,
	GO_1_2,
	GO_1_16,
	GO_1_18,
	GO_1_20,
};

/* Bytes of the table, up to its end. */
struct go_bytes {
	const uint8_t *bytes;
	size_t size;
};

/* It points into the file's sections, and lives as long as that is open. */
struct go_table {
	enum go_format format;
	uint8_t pointer_size, instruction_size;
	size_t count;
	uint64_t text; /* what entries count from */
	struct go_bytes names, entries, records;
	struct go_bytes values; /* the runtime's pctab */
	bool too_large;		/* the file has one, but this is empty */
};

struct go_function {
	uint64_t start, end;
	const char *name;
	struct go_bytes fields; /* the runtime's _func after its entry: name, args, ..., pcsp */
};

/* Returns false if the file has no table that can be read. */
bool go_table_open(struct go_table *table, const struct elf_file *file);

/* Functions are in order of address. Both return false for a damaged one. */
bool go_table_function(const struct go_table *table, size_t index, struct go_function *function);
bool go_table_find(const struct go_table *table, uint64_t address, struct go_function *function);
