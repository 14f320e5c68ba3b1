#include "symbols/architecture.h"

#ifdef __x86_64__

#include <string.h>

#define WORD 8
#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define PUSH_RBP "\x55"
#define MOVE_RSP_TO_RBP "\x48\x89\xe5"
#define RETURN "\xc3"
#define JUMP_THROUGH_SLOT "\xff\x25" /* jmp *DISPLACEMENT(%rip) */
#define JUMP_SIZE 6
#define LONGEST_PROLOGUE 8

#define LENGTH(instruction) (sizeof(instruction) - 1)
#define IS(code, instruction) (!memcmp(code, instruction, LENGTH(instruction)))

bool architecture_is_marker(UNUSED const char *symbol)
{
	return false;
}

uint64_t architecture_plain_address(uint64_t return_address)
{
	return return_address;
}

struct stub_layout architecture_stub_layout(const uint8_t *section, size_t size)
{
	/* A stub that is only the jump, and two bytes of padding. */
	bool is_short =
		size >= 8 && IS(section, JUMP_THROUGH_SLOT) && IS(section + JUMP_SIZE, "\x66\x90");

	return (struct stub_layout){ .size = is_short ? 8 : 16 };
}

bool architecture_stub_slot(const uint8_t *stub, size_t size, uint64_t address, uint64_t *slot)
{
	int32_t displacement;

	for (size_t at = 0; at + JUMP_SIZE <= size; at++) {
		if (IS(stub + at, JUMP_THROUGH_SLOT)) {
			memcpy(&displacement, stub + at + LENGTH(JUMP_THROUGH_SLOT),
			       sizeof(displacement));
			*slot = address + at + JUMP_SIZE + displacement;
			return true;
		}
	}
	return false;
}

static void simple_rule(struct unwind_rule *rule, uint8_t base, bool pushed_rbp)
{
	unwind_rule_clear(rule);
	rule->kind = RULE_STEP;
	rule->cfa_register = base;
	rule->cfa_offset = pushed_rbp ? 2 * WORD : WORD;
	if (pushed_rbp)
		unwind_rule_save(rule, REGISTER_FP, -2 * WORD);
	unwind_rule_save(rule, REGISTER_PC, -WORD);
}

void architecture_frame_pointer_rule(struct unwind_rule *rule)
{
	simple_rule(rule, REGISTER_FP, true);
}

void architecture_rule_from_code(const struct code_reader *code, const uint64_t *function,
				 uint64_t address, struct unwind_rule *rule)
{
	uint8_t first[LONGEST_PROLOGUE] = { 0 }, here[LENGTH(RETURN)] = { 0 };

	unwind_rule_clear(rule);
	if (!function || !code->read(code, *function, first, sizeof(first)) ||
	    !code->read(code, address, here, sizeof(here)))
		return;
	uint64_t offset = address - *function;
	size_t skipped = IS(first, ENDBR64) ? LENGTH(ENDBR64) : 0;
	bool keeps_frame = IS(first + skipped, PUSH_RBP MOVE_RSP_TO_RBP);

	if (offset <= skipped || (keeps_frame && IS(here, RETURN)))
		simple_rule(rule, REGISTER_SP, false);
	else if (keeps_frame)
		simple_rule(rule, offset == skipped + LENGTH(PUSH_RBP) ? REGISTER_SP : REGISTER_FP,
			    true);
}

#endif
