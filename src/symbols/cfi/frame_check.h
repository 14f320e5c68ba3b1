/*
 * libdw makes room for whatever register a table names, and copies all that for each state that it
 * is told to remember. A few bytes could cost it gigabytes, so a table is checked first.
 */
#pragma once

#include <libelf.h>

#include "symbols/limit.h"

/* Why what dwarf_getcfi_elf() would read, or else dwarf_getcfi(), must not be used. */
enum limit frame_check(Elf *elf, bool is_eh_frame);
