#include "base/text.h"
#include "support/made_jvm.h"

struct frame_state made_jvm_frame(const struct made_jvm *jvm, uint64_t pc, int64_t above)
{
	uint64_t sp = jvm->stack + above;
	struct frame_state frame = {
		.stack_start = sp,
		.stack = { jvm->bytes + (sp - MADE_JVM_START),
			   (MADE_JVM_STACK_WORDS - 2L) * JVM_WORD - above },
	};

	frame.registers.value[REGISTER_PC] = pc;
	frame.registers.value[REGISTER_SP] = sp;
	frame.registers.value[REGISTER_FP] = jvm->frame_pointer;
	return frame;
}

static void describe(const struct jvm_walker *walker, uint32_t id, char **text)
{
	if (id == NO_ID)
		text_append(text, "? ");
	while (id != NO_ID) {
		const struct jvm_scope *scope = jvm_scope_get(&walker->scopes, id);

		if (scope->method == NO_ID || !jvm_method_is_sure(&walker->methods, scope->method))
			text_append(text, "? ");
		else
			text_append(text, "%s:%u ",
				    walker->methods.methods.items[scope->method].name, scope->line);
		id = scope->caller;
	}
}

char *made_jvm_walk(struct made_jvm *jvm, struct frame_state frame, uint64_t time)
{
	struct jvm_walker *walker = &jvm->walker;
	enum walk_result result = WALK_STEPPED;
	char *text = NULL;

	jvm_walker_begin(walker, time);
	for (int depth = 0; result == WALK_STEPPED && depth < MADE_JVM_STACK_WORDS; depth++) {
		uint16_t mark = 0;
		uint64_t wanted;

		result = walker->steps.step(&walker->steps, &frame, &mark, &wanted);
		if (mark && result != WALK_NO_FRAME && walker->walked.items[mark - 1].is_java)
			describe(walker, walker->walked.items[mark - 1].scope, &text);
	}
	text_append(&text, result == WALK_NOT_OWN ? "native" : "truncated");
	return text;
}
