/*
 * Rules for Go code, from the table of frame sizes that its runtime unwinds by. Unlike Go's frame
 * pointers and its DWARF, that table holds at every instruction, survives stripping, and says
 * where a goroutine begins and where the runtime has changed stacks.
 */
#pragma once

#include "symbols/names/go_table.h"
#include "unwind/processor.h"

/* Returns false if the table does not cover the address, or is from before Go 1.18. */
bool go_rules_find(const struct go_table *table, const struct code_query *query,
		   struct unwind_rule *rule);
