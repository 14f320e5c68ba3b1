/* How to get from a frame to its caller's: one row of an unwind table, in compact form. */
#pragma once

#include <dwarf.h>

#include "base/machine.h"

/* An operation of a DWARF expression. */
struct rule_operation {
	uint64_t number, number2;
	uint32_t offset; /* in the expression's bytes, for jumps */
	uint32_t code;
};

/* Part of a rule's `operations`. */
struct rule_expression {
	uint8_t first, count;
};

enum register_recovery {
	RECOVER_AT_OFFSET,     /* saved at CFA + offset */
	RECOVER_AT_EXPRESSION, /* saved at the address that the expression gives */
	RECOVER_BY_EXPRESSION, /* the expression gives the value itself */
};

struct register_rule {
	int32_t offset;
	uint8_t number;
	uint8_t recovery;
	struct rule_expression expression;
};

enum rule_kind {
	RULE_UNKNOWN, /* nothing says where the caller is */
	RULE_ROOT,    /* there is no caller */
	RULE_STEP,
	/* Just after clone(). The new thread, where the call returned 0, has no caller. */
	RULE_AFTER_CLONE,
	RULE_PLANTED,	/* no call returns here, but a function starts: the root of a coroutine */
	RULE_NO_CALL,	/* no call returns here, so what led here was no return address */
	RULE_GO_SWITCH, /* Go has changed stacks here, and left the frame pointer as it was */
};

#define RULE_MAX_OPERATIONS 96

/*
 * The canonical frame address (CFA) is the caller's stack pointer. Registers that are not listed
 * keep their values. Rules are compared by their bytes, and stored only up to their last operation.
 */
struct unwind_rule {
	uint8_t kind;
	bool signal_frame; /* the caller was interrupted, and is not at a return address */
	uint8_t register_count, operation_count;
	uint8_t cfa_register;
	bool was_checked : 1;  /* against the code, after the table had led nowhere */
	bool stack_unsure : 1; /* generated code may have moved its arguments and the CFA */
	struct rule_expression cfa_expression; /* used instead, if it has operations */
	int64_t cfa_offset;
	struct register_rule registers[REGISTER_COUNT];
	struct rule_operation operations[RULE_MAX_OPERATIONS];
};

static inline size_t unwind_rule_size(const struct unwind_rule *rule)
{
	return offsetof(struct unwind_rule, operations) +
	       rule->operation_count * sizeof(struct rule_operation);
}

/* Sets the rule to RULE_UNKNOWN, with every byte that is stored defined. */
static inline void unwind_rule_clear(struct unwind_rule *rule)
{
	__builtin_memset(rule, 0, offsetof(struct unwind_rule, operations));
}

static inline void unwind_rule_save(struct unwind_rule *rule, uint8_t number, int32_t offset)
{
	rule->registers[rule->register_count++] = (struct register_rule){ offset, number };
}

/* The caller's value of the register is nowhere to be found. */
static inline void unwind_rule_lose(struct unwind_rule *rule, uint8_t number)
{
	rule->registers[rule->register_count++] =
		(struct register_rule){ 0, number, RECOVER_BY_EXPRESSION };
}

/* The return address is still in a register. The rule must have room for an operation. */
static inline void unwind_rule_return_to(struct unwind_rule *rule, uint8_t number)
{
	rule->registers[rule->register_count++] = (struct register_rule){
		0, REGISTER_PC, RECOVER_BY_EXPRESSION, { rule->operation_count, 1 }
	};
	rule->operations[rule->operation_count++] =
		(struct rule_operation){ .number = number, .code = DW_OP_regx };
}
