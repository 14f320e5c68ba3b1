/* The function symbols of an ELF file. */
#pragma once

#include "symbols/elf_file.h"
#include "symbols/names/symbol_table.h"

/*
 * Adds those of the file's SHT_SYMTAB or SHT_DYNSYM section, and returns whether it has one.
 * The names live as long as the file is open.
 */
bool elf_symbols_add(symbol_table *table, const struct elf_file *file, uint32_t section_type);
