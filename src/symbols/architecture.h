/* What symbols/ knows of the processor's instructions. One file for each processor has them. */
#pragma once

#include <elf.h>

#include "symbols/unwind/rule.h"

#if defined(__x86_64__)
#define ARCHITECTURE_MACHINE EM_X86_64
#elif defined(__aarch64__)
#define ARCHITECTURE_MACHINE EM_AARCH64
#endif

/* Reads a binary's code. Bytes past the end of the file are left as they were. */
struct code_reader {
	bool (*read)(const struct code_reader *code, uint64_t address, void *bytes, size_t size);
};

/* Where in a PLT section the stubs begin, and the size of each. */
struct stub_layout {
	size_t first, size;
};

/* Whether a symbol only tells a disassembler what follows, and names no function. */
bool architecture_is_marker(const char *symbol);

/* A return address without the signature that the processor may have put in it. */
uint64_t architecture_plain_address(uint64_t return_address);

struct stub_layout architecture_stub_layout(const uint8_t *section, size_t size);

/* The address of the table slot that a stub jumps through. */
bool architecture_stub_slot(const uint8_t *stub, size_t size, uint64_t address, uint64_t *slot);

/* The rule for code that is known to keep a frame pointer. */
void architecture_frame_pointer_rule(struct unwind_rule *rule);

/*
 * The rule for an address without an unwind table. `function` is where its function starts, or
 * NULL if that is not known. The rule is RULE_UNKNOWN unless the instructions show where the
 * return address is.
 */
void architecture_rule_from_code(const struct code_reader *code, const uint64_t *function,
				 uint64_t address, struct unwind_rule *rule);
