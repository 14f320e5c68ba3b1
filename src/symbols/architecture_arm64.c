#include "symbols/architecture.h"

#ifdef __aarch64__

#include <signal.h>
#include <string.h>
#include <sys/syscall.h>

#include "unwind/arm64_return.h"

#define WORD 8
#define PAGE_BITS 12

#define NO_OPERATION 0xd503201f
#define PLT_HEADER_SIZE 32
#define PLAIN_STUB_SIZE 16
/* With room for a landing pad, a check of the slot's signature, or both. */
#define GUARDED_STUB_SIZE 24

#define CHOOSE_SIGRETURN (0xd2800008 | SYS_rt_sigreturn << 5) /* mov x8, #NUMBER */
#define SYSTEM_CALL 0xd4000001				      /* svc #0 */

/* What the kernel puts on the stack for a signal handler. */
struct signal_frame {
	siginfo_t information;
	ucontext_t context;
};

#define SAVED(field) ((int32_t)offsetof(struct signal_frame, context.uc_mcontext.field))

static uint32_t instruction_at(const uint8_t *bytes, size_t size, size_t at)
{
	uint32_t instruction = 0;

	if (at + sizeof(instruction) <= size)
		memcpy(&instruction, bytes + at, sizeof(instruction));
	return instruction;
}

/* $x starts code and $d data, each with an optional ".anything". */
bool architecture_is_marker(const char *symbol)
{
	return symbol[0] == '$' && (symbol[1] == 'x' || symbol[1] == 'd') &&
	       (!symbol[2] || symbol[2] == '.');
}

/* Only the processor knows how many bits are signature. One that cannot sign skips xpaclri. */
uint64_t architecture_plain_address(uint64_t return_address)
{
	register uint64_t link __asm__("x30") = return_address;

	__asm__("hint #7" : "+r"(link));
	return link;
}

/* adrp x16, PAGE */
static bool is_page_of_slot(uint32_t instruction)
{
	return (instruction & 0x9f00001f) == 0x90000010;
}

struct stub_layout architecture_stub_layout(const uint8_t *section, size_t size)
{
	bool has_header = instruction_at(section, size, 0) == ARM64_PLT_PUSH ||
			  instruction_at(section, size, ARM64_INSTRUCTION_SIZE) == ARM64_PLT_PUSH;
	size_t first = has_header ? PLT_HEADER_SIZE : 0;
	size_t end = first + PLAIN_STUB_SIZE;
	bool plain =
		instruction_at(section, size, end - ARM64_INSTRUCTION_SIZE) == ARM64_JUMP_X17 &&
		instruction_at(section, size, end) != NO_OPERATION;

	return (struct stub_layout){ first, plain ? PLAIN_STUB_SIZE : GUARDED_STUB_SIZE };
}

bool architecture_stub_slot(const uint8_t *stub, size_t size, uint64_t address, uint64_t *slot)
{
	for (size_t at = 0; at < size; at += ARM64_INSTRUCTION_SIZE) {
		uint32_t page = instruction_at(stub, size, at);
		uint32_t load = instruction_at(stub, size, at + ARM64_INSTRUCTION_SIZE);

		/* ldr x17, [x16, #OFFSET] */
		if (is_page_of_slot(page) && (load & 0xffc003ff) == 0xf9400211) {
			int64_t pages =
				arm64_signed_field(page, 5, 19) * 4 + arm64_field(page, 29, 2);

			*slot = ((((address + at) >> PAGE_BITS) + pages) << PAGE_BITS) +
				arm64_field(load, 10, 12) * WORD;
			return true;
		}
	}
	return false;
}

/* The ABI lets the pair lie anywhere in a frame, but JIT compilers put it at the top. */
void architecture_frame_pointer_rule(struct unwind_rule *rule)
{
	unwind_rule_clear(rule);
	rule->kind = RULE_STEP;
	rule->cfa_register = REGISTER_FP;
	rule->cfa_offset = 2 * WORD;
	unwind_rule_save(rule, REGISTER_FP, -2 * WORD);
	unwind_rule_save(rule, REGISTER_PC, -WORD);
}

/* A handler returns to two instructions that have no table. Its "call" is the one before them. */
static bool is_signal_return(const struct code_reader *code, uint64_t address)
{
	for (int64_t distance = -1; distance <= 1; distance++) {
		uint32_t pair[2] = { 0 };

		if (code->read(code, address + distance * ARM64_INSTRUCTION_SIZE, pair,
			       sizeof(pair)) &&
		    pair[0] == CHOOSE_SIGRETURN && pair[1] == SYSTEM_CALL)
			return true;
	}
	return false;
}

static void signal_rule(struct unwind_rule *rule)
{
	unwind_rule_clear(rule);
	rule->kind = RULE_STEP;
	rule->signal_frame = true;
	rule->cfa_register = REGISTER_SP;
	for (int number = 0; number < REGISTER_SP; number++)
		unwind_rule_save(rule, number, SAVED(regs) + number * WORD);
	unwind_rule_save(rule, REGISTER_SP, SAVED(sp));
	unwind_rule_save(rule, REGISTER_PC, SAVED(pc));
}

void architecture_rule_from_code(const struct code_reader *code, const struct code_query *query,
				 struct unwind_rule *rule)
{
	uint64_t address = query->address - query->address % ARM64_INSTRUCTION_SIZE;

	if (is_signal_return(code, address))
		signal_rule(rule);
	else
		arm64_return_rule(code, address, rule);
}

bool architecture_may_follow_call(const struct code_reader *code, uint64_t address)
{
	uint32_t before = 0;

	return !code->read(code, address - sizeof(before), &before, sizeof(before)) ||
	       arm64_is_call(before);
}

#endif
