/*
 * Unwinds arm64 code that has no table, as the vDSO and PLT stubs have none. A prologue says
 * little there: a leaf has none, and a compiler puts one only on the paths that need it. So this
 * follows the code forward to a return, and sees where the return address comes from.
 */
#pragma once

#include "symbols/architecture.h"

#define ARM64_INSTRUCTION_SIZE 4
#define ARM64_JUMP_X17 0xd61f0220 /* br x17, with which a PLT stub ends */
#define ARM64_PLT_PUSH 0xa9bf7bf0 /* stp x16, x30, [sp, #-16]!, in the head of a lazy PLT */

static inline uint32_t arm64_field(uint32_t instruction, int lowest, int width)
{
	return instruction >> lowest & ((1U << width) - 1);
}

static inline int64_t arm64_signed_field(uint32_t instruction, int lowest, int width)
{
	int64_t sign = 1LL << (width - 1);

	return (arm64_field(instruction, lowest, width) ^ sign) - sign;
}

/* bl, or blr with or without a signature */
static inline bool arm64_is_call(uint32_t instruction)
{
	return (instruction & 0xfc000000) == 0x94000000 || (instruction & 0xfeff0000) == 0xd63f0000;
}

/* The rule is RULE_UNKNOWN if no path leads to a return that can be accounted for. */
void arm64_return_rule(const struct code_reader *code, uint64_t address, struct unwind_rule *rule);
