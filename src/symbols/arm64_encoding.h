/* The encoding of arm64 instructions, for naming PLT stubs and for unwinding. */
#pragma once

#include "base/common.h"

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
