/*
 * Works out the rule for x86-64 code that has no table, from what its instructions do. Each of
 * these returns whether it found one.
 */
#pragma once

#include "unwind/processor.h"

/*
 * Follows the code forward to a return, and sees where the return address comes from. A call on
 * the way may never come back, so a path without one is the better evidence.
 */
bool x86_search_to_return(const struct code_reader *code, const struct code_query *query,
			  bool past_calls, struct unwind_rule *rule);

/*
 * Follows the function from its start to the address, and sees what it has put on the stack. This
 * serves for code that never returns, or that leaves by a computed jump.
 */
bool x86_search_from_entry(const struct code_reader *code, const struct code_query *query,
			   struct unwind_rule *rule);
