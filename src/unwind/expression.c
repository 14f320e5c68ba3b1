#include "unwind/expression.h"

#include <dwarf.h>

#define STACK_DEPTH 32
#define MOST_STEPS 1000 /* jumps can loop */
#define JUMP_SIZE 3

struct evaluation {
	uint64_t stack[STACK_DEPTH];
	size_t depth;
	const struct frame_state *frame;
	uint64_t cfa;
};

static bool push(struct evaluation *state, uint64_t value)
{
	if (state->depth == STACK_DEPTH)
		return false;
	state->stack[state->depth++] = value;
	return true;
}

static bool pop(struct evaluation *state, uint64_t *value)
{
	if (!state->depth)
		return false;
	*value = state->stack[--state->depth];
	return true;
}

static bool push_register(struct evaluation *state, uint64_t number, uint64_t offset)
{
	uint64_t value;

	return frame_register(state->frame, number, &value) && push(state, value + offset);
}

static bool pick(struct evaluation *state, uint64_t index)
{
	return index < state->depth && push(state, state->stack[state->depth - 1 - index]);
}

static bool apply_binary(struct evaluation *state, uint32_t code, uint64_t a, uint64_t b)
{
	switch (code) {
	case DW_OP_swap:
		return push(state, b) && push(state, a);
	case DW_OP_plus:
		return push(state, a + b);
	case DW_OP_minus:
		return push(state, a - b);
	case DW_OP_mul:
		return push(state, a * b);
	case DW_OP_and:
		return push(state, a & b);
	case DW_OP_or:
		return push(state, a | b);
	case DW_OP_xor:
		return push(state, a ^ b);
	case DW_OP_shl:
		return push(state, b < 64 ? a << b : 0);
	case DW_OP_shr:
		return push(state, b < 64 ? a >> b : 0);
	case DW_OP_shra:
		return push(state, (int64_t)a >> MIN(b, 63));
	case DW_OP_eq:
		return push(state, a == b);
	case DW_OP_ne:
		return push(state, a != b);
	case DW_OP_lt:
		return push(state, (int64_t)a < (int64_t)b);
	case DW_OP_le:
		return push(state, (int64_t)a <= (int64_t)b);
	case DW_OP_gt:
		return push(state, (int64_t)a > (int64_t)b);
	case DW_OP_ge:
		return push(state, (int64_t)a >= (int64_t)b);
	default:
		return false;
	}
}

static bool apply(struct evaluation *state, const struct rule_operation *operation)
{
	uint32_t code = operation->code;
	uint64_t a, b;

	if (code >= DW_OP_lit0 && code <= DW_OP_lit31)
		return push(state, code - DW_OP_lit0);
	if (code >= DW_OP_const1u && code <= DW_OP_consts)
		return push(state, operation->number);
	if (code >= DW_OP_breg0 && code <= DW_OP_breg31)
		return push_register(state, code - DW_OP_breg0, operation->number);
	switch (code) {
	case DW_OP_nop:
		return true;
	case DW_OP_call_frame_cfa:
		return push(state, state->cfa);
	case DW_OP_regx:
		return push_register(state, operation->number, 0);
	case DW_OP_bregx:
		return push_register(state, operation->number, operation->number2);
	case DW_OP_dup:
		return pick(state, 0);
	case DW_OP_over:
		return pick(state, 1);
	case DW_OP_pick:
		return pick(state, operation->number);
	case DW_OP_drop:
		return pop(state, &a);
	case DW_OP_deref:
		return pop(state, &a) && frame_read(state->frame, a, &b) && push(state, b);
	case DW_OP_plus_uconst:
		return pop(state, &a) && push(state, a + operation->number);
	case DW_OP_neg:
		return pop(state, &a) && push(state, -a);
	case DW_OP_not:
		return pop(state, &a) && push(state, ~a);
	default:
		return pop(state, &b) && pop(state, &a) && apply_binary(state, code, a, b);
	}
}

/* The index of the operation that a jump leads to; `count` if it leads past the last. */
static size_t jump_target(const struct rule_operation *operations, size_t count,
			  const struct rule_operation *jump)
{
	uint32_t offset = jump->offset + JUMP_SIZE + (int16_t)jump->number;
	size_t at = 0;

	while (at < count && operations[at].offset != offset)
		at++;
	return at;
}

bool expression_evaluate(const struct rule_operation *operations, size_t count,
			 const struct frame_state *frame, uint64_t cfa, uint64_t *result)
{
	struct evaluation state = { .frame = frame, .cfa = cfa };
	size_t at = 0;

	for (int steps = 0; at < count; steps++) {
		const struct rule_operation *operation = &operations[at++];
		uint64_t jumps = operation->code == DW_OP_skip;

		if (steps == MOST_STEPS)
			return false;
		if (operation->code == DW_OP_bra ? !pop(&state, &jumps) :
						   !jumps && !apply(&state, operation))
			return false;
		if (jumps)
			at = jump_target(operations, count, operation);
	}
	return pop(&state, result);
}
