/* What symbols/ knows of the processor's instructions. One file for each processor has them. */
#pragma once

#include <elf.h>

#include "symbols/unwind/rule.h"

#define ARCHITECTURE_MACHINE EM_X86_64

/* How much code the functions below want to see. */
#define ARCHITECTURE_CODE_SIZE 8

/* The size of each stub in a PLT section with these contents. */
size_t architecture_stub_size(const uint8_t *section, size_t size);

/* The address of the table slot that a stub jumps through. */
bool architecture_stub_slot(const uint8_t *stub, size_t size, uint64_t address, uint64_t *slot);

/* The rule for code that is known to keep a frame pointer. */
void architecture_frame_pointer_rule(struct unwind_rule *rule);

/*
 * The rule for a function without an unwind table, from its first instructions and those at
 * `offset` within it. It is RULE_UNKNOWN unless they show where the return address is.
 */
void architecture_rule_from_code(const uint8_t *first, const uint8_t *here, uint64_t offset,
				 struct unwind_rule *rule);
