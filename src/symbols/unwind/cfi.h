/* Reads rules from a DWARF unwind table (.eh_frame or .debug_frame), through libdw. */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/elf_file.h"
#include "symbols/unwind/rule.h"

/* Returns false if the table, which may be NULL, does not cover the address. */
bool cfi_find_rule(Dwarf_CFI *table, uint64_t address, struct unwind_rule *rule);

/*
 * lld sorts .eh_frame_hdr wrongly where there is code on both sides of it, and a search then
 * misses. This mends the copy in memory, which libdw is going to use.
 */
void cfi_sort_index(const struct elf_file *file);
