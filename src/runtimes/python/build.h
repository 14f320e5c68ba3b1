/* Which CPython a binary is, and whether its layout is the one that pitop expects. */
#pragma once

#include "capture/run.h"
#include "runtimes/python/capture.h"
#include "symbols/elf_file.h"

/* Whether the file has an interpreter in it, of whatever version. */
bool python_is_in_file(const struct elf_file *file);

/*
 * Fills in the plan for a process that has loaded the file at that bias. Its memory stands in for
 * data that the file lacks. Returns NULL, or the reason why not, which the caller frees.
 */
char *python_plan_for(struct python_plan *plan, const struct elf_file *file, uint64_t bias,
		      struct capture_memory *memory);
