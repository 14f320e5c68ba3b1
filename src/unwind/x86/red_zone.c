/*
 * OpenSSL's SHA-2 code for AVX2 moves its stack pointer within a block that it has aligned, and its
 * table finds the caller through a word under that pointer, which no copy of the stack holds. Its
 * prologue has put the same word at a fixed place in the block.
 */
#include "unwind/x86/path.h"

#ifdef __x86_64__

#define LONGEST_PROLOGUE 64 /* instructions */

/* Offsets are from the stack pointer at the function's entry, but for the slot's. */
struct aligned_block {
	int32_t unaligned, mask;
	int32_t slot, saved; /* where in the block a stack pointer is kept, and which */
};

bool processor_needs_red_zone(const struct unwind_rule *rule)
{
	const struct rule_operation *first = &rule->operations[rule->cfa_expression.first];

	return rule->cfa_expression.count >= 2 && first[0].code == DW_OP_breg0 + REGISTER_SP &&
	       (int64_t)first[0].number < 0 && first[1].code == DW_OP_deref;
}

static bool find_block(const struct code_reader *code, uint64_t function,
		       struct aligned_block *block)
{
	struct x86_window window = { code };
	struct x86_path path = x86_path_begin(function);

	for (int count = 0; count < LONGEST_PROLOGUE; count++) {
		struct x86_instruction next = x86_window_decode(&window, path.address);

		if (next.effect == X86_ALIGN && next.target == X86_RSP &&
		    path.registers[X86_RSP].base == X86_RSP && !path.computed_stacks)
			*block = (struct aligned_block){ path.registers[X86_RSP].offset,
							 next.amount };
		if (next.effect == X86_JUMP || next.effect == X86_BRANCH ||
		    !x86_path_run(&path, &next))
			break;
	}
	for (size_t i = 0; i < path.store_count; i++) {
		struct x86_value place = path.stores[i].place, value = path.stores[i].value;

		block->slot = place.offset;
		block->saved = value.offset;
		if (place.base == X86_REGISTER_COUNT && place.offset >= 0 &&
		    place.offset < -(int64_t)block->mask && value.kind == X86_VALUE_SUM &&
		    value.base == X86_RSP)
			return true;
	}
	return false;
}

void processor_avoid_red_zone(const struct code_reader *code, uint64_t function,
			      struct unwind_rule *rule)
{
	struct aligned_block block = { 0 };

	if (!find_block(code, function, &block))
		return;
	/* The word counts only if the prologue, had it started from there, had made this block. */
	const struct rule_operation operations[] = {
		{ .code = DW_OP_breg0 + REGISTER_SP },
		{ block.mask, .code = DW_OP_consts },
		{ .code = DW_OP_and },
		{ .code = DW_OP_dup },
		{ block.slot, .code = DW_OP_plus_uconst },
		{ .code = DW_OP_deref },
		{ -(int64_t)block.saved, .code = DW_OP_plus_uconst },
		{ .code = DW_OP_dup },
		{ block.unaligned, .code = DW_OP_plus_uconst },
		{ block.mask, .code = DW_OP_consts },
		{ .code = DW_OP_and },
		{ 2, .code = DW_OP_pick },
		{ .code = DW_OP_eq },
		{ .code = DW_OP_mul },
		{ X86_WORD, .code = DW_OP_plus_uconst },
	};

	if (rule->operation_count + ARRAY_SIZE(operations) > RULE_MAX_OPERATIONS)
		return;
	rule->cfa_expression =
		(struct rule_expression){ rule->operation_count, ARRAY_SIZE(operations) };
	array_for_each(operation, operations)
		rule->operations[rule->operation_count++] = *operation;
}

#endif
