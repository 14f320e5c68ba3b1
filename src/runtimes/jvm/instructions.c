#include "runtimes/jvm/instructions.h"

#ifdef __x86_64__

#include "unwind/x86/path.h"

#define MOST_INSTRUCTIONS 512
/* A stack pointer that has stayed the same for so many instructions is in no epilogue. */
#define STEADY_INSTRUCTIONS 16
#define LONGEST_EXIT 12
#define LONGEST_ENTRY 4096

#define X86_R13 13

/* `place` is that of the return address, and `frame_pointer` the caller's. */
static void make_rule(struct x86_value place, struct x86_value frame_pointer,
		      struct unwind_rule *rule)
{
	if (place.kind != X86_VALUE_SUM || (place.base != X86_RSP && place.base != X86_RBP))
		return;
	x86_rule_begin(rule, place.base, place.offset + X86_WORD);
	if (frame_pointer.kind == X86_VALUE_LOADED && frame_pointer.base == place.base)
		unwind_rule_save(rule, REGISTER_FP, frame_pointer.offset - place.offset - X86_WORD);
	else if (!x86_value_same(frame_pointer, x86_value_of(X86_RBP)))
		unwind_rule_lose(rule, REGISTER_FP);
}

/* The path has come to where the stack pointer is `top`, and the frame has its full size. */
static void rule_of_whole_frame(const struct x86_path *path, struct x86_value top,
				const struct jvm_blob *blob, struct unwind_rule *rule)
{
	struct x86_value place = x86_value_plus(top, (int64_t)blob->frame_size - X86_WORD);

	make_rule(place, x86_path_load(path, x86_value_plus(place, -X86_WORD)), rule);
}

/* Its jumps lead to slow paths or past them, and none changes the stack. */
static void follow_prologue(struct x86_window *window, const struct jvm_blob *blob,
			    struct x86_path *path, struct unwind_rule *rule)
{
	for (int i = 0; i < MOST_INSTRUCTIONS && path->address < blob->frame_complete; i++) {
		struct x86_instruction next = x86_window_decode(window, path->address);

		if (!x86_path_run(path, &next))
			return;
	}
	if (path->address == blob->frame_complete)
		rule_of_whole_frame(path, path->registers[X86_RSP], blob, rule);
}

static bool is_in(const struct jvm_blob *blob, uint64_t address)
{
	return address - blob->identity.start < blob->identity.size;
}

struct jvm_onward jvm_follow_method(const struct code_reader *code, const struct jvm_blobs *blobs,
				    const struct jvm_blob *blob, uint64_t address,
				    struct unwind_rule *rule)
{
	struct x86_window window = { code };
	struct x86_path path = x86_path_begin(address);
	const struct jvm_pc *ahead = jvm_blob_next_pc(blobs, blob, address + 1);
	struct jvm_onward onward = { 0 };
	struct x86_value *stack = &path.registers[X86_RSP], highest = *stack;

	unwind_rule_clear(rule);
	if (!blob->frame_size)
		return onward;
	if (address < blob->frame_complete) {
		follow_prologue(&window, blob, &path, rule);
		return onward;
	}
	/* A branch is taken to fall through, which is the likely way. */
	for (int i = 0, steady = 0; i < MOST_INSTRUCTIONS; i++) {
		struct x86_instruction next = x86_window_decode(&window, path.address);
		struct x86_value before = *stack;
		bool leaves = next.effect == X86_JUMP &&
			      !is_in(blob, path.address + next.length + next.amount);

		/* An exception leaves by a jump, after the epilogue. */
		if (next.effect == X86_RETURN || (leaves && stack->offset > 0)) {
			make_rule(*stack, path.registers[X86_RBP], rule);
			return onward;
		}
		if (leaves || !x86_path_run(&path, &next))
			break;
		/* A poll's scope is at its start, and a call's at its end. */
		bool has_scope = ahead && blob->code + ahead->offset <= path.address;

		steady = x86_value_same(before, *stack) ? steady + 1 : 0;
		if (stack->base == X86_RSP && stack->offset > highest.offset)
			highest = *stack;
		onward.forks |= next.effect == X86_BRANCH && !onward.scope;
		if (has_scope && !onward.scope)
			onward.scope = ahead;
		if (has_scope && next.effect == X86_CALL)
			break;
		if (onward.scope && steady > STEADY_INSTRUCTIONS && x86_value_same(*stack, highest))
			break;
		if (next.effect == X86_JUMP)
			path.address += next.amount;
		if (has_scope || next.effect == X86_JUMP)
			ahead = jvm_blob_next_pc(blobs, blob, path.address + 1);
	}
	/* Whatever a barrier has pushed, it has popped again by now. */
	if (stack->base == X86_RSP)
		rule_of_whole_frame(&(struct x86_path){ 0 }, highest, blob, rule);
	return onward;
}

/*
 * The register of a `jmp *%r13`, which ends a return, or a `jmp *%rdi`, which ends a native method.
 */
static uint8_t exit_register(const struct x86_window *window, uint64_t address)
{
	const uint8_t *bytes = window->bytes + (address - window->start);

	if (!memcmp(bytes, "\x41\xff\xe5", 3))
		return X86_R13;
	return !memcmp(bytes, "\xff\xe7", 2) ? X86_RDI : X86_NO_REGISTER;
}

static bool is_register(struct x86_value value)
{
	return value.kind == X86_VALUE_SUM && !value.offset && value.base < X86_REGISTER_COUNT;
}

struct jvm_exit jvm_follow_interpreter(const struct code_reader *code, uint64_t address)
{
	struct x86_window window = { code };
	struct x86_path path = x86_path_begin(address);

	for (int i = 0; i < LONGEST_EXIT; i++) {
		struct x86_instruction next = x86_window_decode(&window, path.address);
		uint8_t target = exit_register(&window, path.address);

		if (target != X86_NO_REGISTER) {
			struct x86_value pc = path.registers[target], sp = path.registers[X86_RSP];

			return (struct jvm_exit){ is_register(sp), !is_register(pc),
						  x86_dwarf_number(pc.base),
						  x86_dwarf_number(sp.base) };
		}
		if (next.effect == X86_LEAVE || next.effect == X86_JUMP ||
		    next.effect == X86_CALL || !x86_path_run(&path, &next))
			break;
	}
	return (struct jvm_exit){ 0 };
}

uint64_t jvm_find_frame_setup(const struct code_reader *code, uint64_t start, uint64_t end)
{
	/* push %rax, which has the return address; push %rbp; mov %rsp, %rbp */
	static const char setup[] = "\x50\x55\x48\x8b\xec";
	uint8_t bytes[LONGEST_ENTRY] = { 0 };
	size_t size = MIN(end - start, sizeof(bytes));

	code->read(code, start, bytes, size);
	const uint8_t *found = memmem(bytes, size, setup, sizeof(setup) - 1);

	return found ? start + (found - bytes) + 1 : 0;
}

#else

struct jvm_onward jvm_follow_method(const struct code_reader *code UNUSED,
				    const struct jvm_blobs *blobs UNUSED,
				    const struct jvm_blob *blob UNUSED, uint64_t address UNUSED,
				    struct unwind_rule *rule)
{
	unwind_rule_clear(rule);
	return (struct jvm_onward){ 0 };
}

struct jvm_exit jvm_follow_interpreter(const struct code_reader *code UNUSED,
				       uint64_t address UNUSED)
{
	return (struct jvm_exit){ 0 };
}

uint64_t jvm_find_frame_setup(const struct code_reader *code UNUSED, uint64_t start UNUSED,
			      uint64_t end UNUSED)
{
	return 0;
}

#endif
