/* What unwinding needs to know of the processor. x86/ and arm64/ each implement it. */
#pragma once

#include "symbols/architecture.h"
#include "unwind/rule.h"

/* Reads a binary's code. Bytes past the end of the file are left as they were. */
struct code_reader {
	bool (*read)(const struct code_reader *code, uint64_t address, void *bytes, size_t size);
};

/* A return address without the signature that the processor may have put in it. */
uint64_t processor_plain_address(uint64_t return_address);

/* The rule for code that is known to keep a frame pointer. */
void processor_frame_pointer_rule(struct unwind_rule *rule);

/* An address in code that has no unwind table. */
struct code_query {
	uint64_t address;
	bool in_call;	/* it is the last byte of a call; otherwise an instruction starts there */
	bool generated; /* by a JIT compiler */
	uint64_t function_start, function_end; /* both 0 if they are not known */
	bool is_entered_by_call;	       /* at its start, as a `.cold` part is not */
};

/* The rule is RULE_UNKNOWN unless the instructions show where the return address is. */
void processor_rule_from_code(const struct code_reader *code, const struct code_query *query,
			      struct unwind_rule *rule);

/* Whether a call ends just before the address. Code that cannot be read may have one. */
bool processor_may_follow_call(const struct code_reader *code, uint64_t address);

#ifdef __x86_64__
/* Whether a table's rule finds the frame through the red zone, under the stack pointer. */
bool processor_needs_red_zone(const struct unwind_rule *rule);

/* Gives such a rule another way, if the function that starts there has one. */
void processor_avoid_red_zone(const struct code_reader *code, uint64_t function,
			      struct unwind_rule *rule);
#endif
