#include "runtimes/v8/callers.h"

#include "unwind/binary_rules.h"

static bool is_v8_code(const struct v8_callers *callers, uint64_t address)
{
	const struct binary *binary = address_space_resolve(callers->space, &address);

	return binary &&
	       (binary->anonymous || v8_image_has_builtin(callers->image, binary, address));
}

/*
 * Instructions can mislead here, since V8 pops return addresses and jumps through registers. A rule
 * is believed if it returns into code with a frame above it, and skips no frame on the way.
 */
static bool is_credible(const struct v8_callers *callers, const struct frame_state *frame,
			const struct unwind_rule *rule)
{
	const uint64_t *before = frame->registers.value;
	struct frame_state caller = *frame;
	const uint64_t *after = caller.registers.value;
	uint64_t pointer, saved, returns;

	if (!rule || rule->kind != RULE_STEP || !unwind_step(rule, &caller))
		return false;
	returns = after[REGISTER_PC];
	if (!is_v8_code(callers, returns))
		return address_space_resolve(callers->space, &returns) &&
		       (before[REGISTER_FP] < before[REGISTER_SP] ||
			after[REGISTER_SP] <= before[REGISTER_FP] + callers->framed.cfa_offset);
	return frame_register(&caller, REGISTER_FP, &pointer) && pointer >= after[REGISTER_SP] &&
	       (pointer == before[REGISTER_FP] ||
		(frame_read(frame, before[REGISTER_FP], &saved) && pointer == saved));
}

static bool has_return_on_top(const struct v8_callers *callers, const struct frame_state *frame)
{
	uint64_t top;

	return frame_read(frame, frame->registers.value[REGISTER_SP], &top) &&
	       is_v8_code(callers, top);
}

/* Baseline code has no frame at its first call, which goes to the built-in that makes one. */
static const struct unwind_rule *calling_rule(struct v8_callers *callers,
					      const struct frame_state *frame,
					      const struct binary *binary, uint64_t address)
{
	enum {
		FIRST_CALL_ENDS = 24
	};

	if (!binary->anonymous ||
	    frame->registers.value[REGISTER_SP] != frame->stack_start + V8_WORD ||
	    !has_return_on_top(callers, frame))
		return &callers->framed;
	const struct v8_code *code = v8_codes_find(callers->codes, address, callers->generated.now);

	return code && code->kind == V8_CODE_BASELINE &&
			       address - code->header.start < FIRST_CALL_ENDS ?
		       &callers->frameless :
		       &callers->framed;
}

/*
 * Where nothing else helps, the frame pointer may be the caller's. That loses the caller's line at
 * most: a frame's function is read from the frame, and not from the code.
 */
static const struct unwind_rule *executing_rule(struct v8_callers *callers,
						const struct frame_state *frame,
						struct binary *binary, uint64_t address)
{
	struct address_space *space = callers->space;
	const struct unwind_rule *rule =
		binary->anonymous ?
			generated_code_rule(&callers->generated, space, frame, &callers->framed) :
			binary_rule(binary, binary_site(binary, address), false);

	if (is_credible(callers, frame, rule))
		return rule;
	return !binary->anonymous && has_return_on_top(callers, frame) ? &callers->frameless :
									 &callers->framed;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the walker's interface
static enum walk_result step(struct frame_walker *walker, struct frame_state *frame,
			     UNUSED uint16_t *mark, uint64_t *wanted)
{
	struct v8_callers *callers = container_of(walker, struct v8_callers, walker);
	const uint64_t *registers = frame->registers.value;
	uint64_t address = registers[REGISTER_PC] - frame->in_call, before = registers[REGISTER_SP];
	struct binary *binary = address_space_resolve(callers->space, &address);

	if (!frame->stack.size ||
	    (!binary->anonymous && !v8_image_has_builtin(callers->image, binary, address)))
		return WALK_NOT_OWN;
	const struct unwind_rule *rule = frame->in_call ?
						 calling_rule(callers, frame, binary, address) :
						 executing_rule(callers, frame, binary, address);

	if (!unwind_step(rule, frame)) {
		*wanted = registers[REGISTER_FP] + callers->framed.cfa_offset;
		return WALK_STOPPED;
	}
	frame->in_call = true;
	frame->stack_unsure = false;
	return registers[REGISTER_SP] > before ? WALK_STEPPED : WALK_STOPPED;
}

void v8_callers_init(struct v8_callers *callers, struct address_space *space,
		     const struct v8_image *image)
{
	callers->space = space;
	callers->image = image;
	callers->walker = (struct frame_walker){ step, image->binary };
	callers->generated.walker = &callers->walker;
	processor_frame_pointer_rule(&callers->framed);
	callers->frameless.kind = RULE_STEP;
	callers->frameless.cfa_register = REGISTER_SP;
	callers->frameless.cfa_offset = V8_WORD;
	unwind_rule_save(&callers->frameless, REGISTER_PC, -V8_WORD);
}
