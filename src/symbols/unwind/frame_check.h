/*
 * libdw makes room for whatever register a table names, and copies all that for each state that it
 * is told to remember. So a few bytes can cost it gigabytes, and a table is checked before it sees
 * it.
 */
#pragma once

#include <libelf.h>
#include <stdbool.h>

/* For what dwarf_getcfi_elf() would read, or else dwarf_getcfi(). */
bool frame_check_passes(Elf *elf, bool is_eh_frame);
