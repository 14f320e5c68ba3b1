/* What perf calls each of DWARF's registers. */
#pragma once

#include <asm/perf_regs.h>

#include "base/machine.h"

#if defined(__x86_64__)

#define PERF_REGISTER_COUNT PERF_REG_X86_64_MAX

static inline unsigned int perf_register(unsigned int number)
{
	static const uint8_t numbers[REGISTER_COUNT] = {
		PERF_REG_X86_AX,  PERF_REG_X86_DX,  PERF_REG_X86_CX,  PERF_REG_X86_BX,
		PERF_REG_X86_SI,  PERF_REG_X86_DI,  PERF_REG_X86_BP,  PERF_REG_X86_SP,
		PERF_REG_X86_R8,  PERF_REG_X86_R9,  PERF_REG_X86_R10, PERF_REG_X86_R11,
		PERF_REG_X86_R12, PERF_REG_X86_R13, PERF_REG_X86_R14, PERF_REG_X86_R15,
		PERF_REG_X86_IP,
	};

	return numbers[number];
}

#elif defined(__aarch64__)

#define PERF_REGISTER_COUNT (PERF_REG_ARM64_PC + 1)

_Static_assert(PERF_REG_ARM64_LR == REGISTER_RETURN && PERF_REG_ARM64_SP == REGISTER_SP &&
		       PERF_REG_ARM64_PC == REGISTER_PC,
	       "perf and DWARF number the registers alike");

static inline unsigned int perf_register(unsigned int number)
{
	return number;
}

#endif
