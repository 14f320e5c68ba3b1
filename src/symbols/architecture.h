/* What symbols/ knows of the processor's instructions. One file for each processor has them. */
#pragma once

#include <elf.h>

#include "unwind/rule.h"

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

/* An address in code that has no unwind table. */
struct code_query {
	uint64_t address;
	bool in_call;	/* it is the last byte of a call; otherwise an instruction starts there */
	bool generated; /* by a JIT compiler */
	uint64_t function_start, function_end; /* both 0 if they are not known */
	bool is_entered_by_call;	       /* at its start, as a `.cold` part is not */
};

/* The rule is RULE_UNKNOWN unless the instructions show where the return address is. */
void architecture_rule_from_code(const struct code_reader *code, const struct code_query *query,
				 struct unwind_rule *rule);

/* Whether a call ends just before the address. Code that cannot be read may have one. */
bool architecture_may_follow_call(const struct code_reader *code, uint64_t address);

#ifdef __x86_64__
/* Whether a table's rule finds the frame through the red zone, under the stack pointer. */
bool architecture_needs_red_zone(const struct unwind_rule *rule);

/* Gives such a rule another way, if the function that starts there has one. */
void architecture_avoid_red_zone(const struct code_reader *code, uint64_t function,
				 struct unwind_rule *rule);
#endif
