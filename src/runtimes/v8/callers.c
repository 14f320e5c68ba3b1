#include "runtimes/v8/callers.h"

#include "unwind/binary_rules.h"

static bool is_v8_code(const struct v8_callers *callers, struct address_space *space,
		       uint64_t address)
{
	const struct binary *binary = address_space_resolve(space, &address);

	return binary &&
	       (binary->anonymous || v8_image_has_builtin(callers->image, binary, address));
}

/*
 * Instructions can mislead here, since V8 pops return addresses and jumps through registers. A rule
 * is believed if it finds a return address in code, and does not lead past the nearest frame.
 */
static bool is_credible(struct address_space *space, const struct frame_state *frame,
			const struct unwind_rule *rule)
{
	const uint64_t *registers = frame->registers.value;
	uint64_t cfa, returns;

	if (!rule || rule->kind != RULE_STEP || rule->cfa_expression.count ||
	    !frame_register(frame, rule->cfa_register, &cfa))
		return false;
	cfa += rule->cfa_offset;
	return (registers[REGISTER_FP] < registers[REGISTER_SP] ||
		cfa <= registers[REGISTER_FP] + 2 * sizeof(cfa)) &&
	       frame_read(frame, cfa - sizeof(cfa), &returns) &&
	       address_space_resolve(space, &returns);
}

/*
 * Where nothing else helps, the frame pointer may be the caller's. That loses the caller's line at
 * most: a frame's function is read from the frame, and not from the code.
 */
static const struct unwind_rule *choose_rule(struct generated_code *generated,
					     struct address_space *space,
					     const struct frame_state *frame,
					     const struct stack_frame *place,
					     const struct unwind_rule *by_frame_pointer)
{
	struct v8_callers *callers = container_of(generated, struct v8_callers, generated);
	bool is_builtin = place->kind == FRAME_IN_FILE;
	uint64_t top;

	if (is_builtin &&
	    !v8_image_has_builtin(callers->image, place->binary, stack_frame_address(place)))
		return NULL;
	if (frame->in_call)
		return by_frame_pointer;
	const struct unwind_rule *rule =
		is_builtin ? binary_rule(place->binary, place->site, false) :
			     generated_code_rule(generated, space, frame, by_frame_pointer);

	if (is_credible(space, frame, rule))
		return rule;
	if (is_builtin && frame_read(frame, frame->registers.value[REGISTER_SP], &top) &&
	    is_v8_code(callers, space, top))
		return &callers->frameless;
	return by_frame_pointer;
}

void v8_callers_init(struct v8_callers *callers)
{
	callers->generated.own_rule = choose_rule;
	callers->frameless.kind = RULE_STEP;
	callers->frameless.cfa_register = REGISTER_SP;
	callers->frameless.cfa_offset = V8_WORD;
	unwind_rule_save(&callers->frameless, REGISTER_PC, -V8_WORD);
}
