/*
 * Unwinds arm64 code that has no table, as the vDSO and PLT stubs have none. A prologue says
 * little there: a leaf has none, and a compiler puts one only on the paths that need it. So this
 * follows the code forward to a return, and sees where the return address comes from.
 */
#pragma once

#include "symbols/arm64_encoding.h"
#include "unwind/processor.h"

/* The rule is RULE_UNKNOWN if no path leads to a return that can be accounted for. */
void arm64_return_rule(const struct code_reader *code, uint64_t address, struct unwind_rule *rule);
