/* Evaluates the DWARF expressions of unwind tables: PLT stubs, signal frames, realigned stacks. */
#pragma once

#include "unwind/frame_state.h"
#include "unwind/rule.h"

/* Returns false for an operation that it does not know, or a value that is out of reach. */
bool expression_evaluate(const struct rule_operation *operations, size_t count,
			 const struct frame_state *frame, uint64_t cfa, uint64_t *result);
