/* Finds the address of one symbol, a variable's too, by its name. */
#pragma once

#include "symbols/elf_file.h"

/*
 * The link-time address of what the file exports under that name, or 0. A name that it lacks costs
 * only a look at its hash table, so this can be asked of every binary.
 */
uint64_t elf_export_address(const struct elf_file *file, const char *name);

/* The same, or else the address that the whole symbol table has for it, which is slow to search. */
uint64_t elf_symbol_address(const struct elf_file *file, const char *name);
