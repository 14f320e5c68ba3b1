/* What naming code needs to know of the processor. There is one source file for each. */
#pragma once

#include <elf.h>

#include "base/common.h"

#if defined(__x86_64__)
#define ARCHITECTURE_MACHINE EM_X86_64
#elif defined(__aarch64__)
#define ARCHITECTURE_MACHINE EM_AARCH64
#endif

/* Where in a PLT section the stubs begin, and the size of each. */
struct stub_layout {
	size_t first, size;
};

/* Whether a symbol only tells a disassembler what follows, and names no function. */
bool architecture_is_marker(const char *symbol);

struct stub_layout architecture_stub_layout(const uint8_t *section, size_t size);

/* The address of the table slot that a stub jumps through. */
bool architecture_stub_slot(const uint8_t *stub, size_t size, uint64_t address, uint64_t *slot);
