/* Symbols, sorted by address. Their names belong to whoever added them. */
#pragma once

#include "base/vector.h"

enum symbol_binding {
	SYMBOL_GLOBAL,
	SYMBOL_WEAK,
	SYMBOL_LOCAL
};

struct symbol {
	uint64_t start;
	const char *name;
	uint32_t size;
	union {
		uint16_t module; /* for the kernel: which of its modules, or 0 */
		uint16_t source; /* for a static function: which source file, or 0 */
	};
	uint8_t binding;
	bool unsized : 1;  /* the size is only a bound: the next symbol, or the section's end */
	bool outdated : 1; /* a version that is kept for old programs */
};

typedef VECTOR(struct symbol) symbol_table;

/* Sorts what was pushed, and keeps the public name of each address. */
void symbol_table_finish(symbol_table *table);

/* The symbol that covers the address, or NULL. */
const struct symbol *symbol_table_find(const symbol_table *table, uint64_t address);
