/* Rules for code without a table, at instructions on which a sample seldom lands. */
#ifdef __aarch64__

#include <criterion/criterion.h>
#include <string.h>

#include "unwind/arm64/to_return.h"

#define NOP 0xd503201f
#define RET 0xd65f03c0

struct listed_code {
	struct code_reader code;
	const uint32_t *words;
	size_t size;
};

static bool read_listed(const struct code_reader *code, uint64_t address, void *bytes, size_t size)
{
	const struct listed_code *listed = container_of(code, struct listed_code, code);

	if (address >= listed->size)
		return false;
	memcpy(bytes, (const char *)listed->words + address, MIN(size, listed->size - address));
	return true;
}

/* How far the caller's stack pointer is above this one; -1 if there is no rule. */
static int64_t frame_size(const uint32_t *words, size_t size, size_t index)
{
	struct listed_code listed = { { read_listed }, words, size };
	struct unwind_rule rule;

	arm64_return_rule(&listed.code, index * sizeof(*words), &rule);
	return rule.kind == RULE_STEP && rule.cfa_register == REGISTER_SP ? rule.cfa_offset : -1;
}

Test(arm64_return, the_head_of_a_lazy_plt_has_pushed_two_words)
{
	/* stp x16, x30, [sp, #-16]!, and twice: adrp x16; ldr x17; add x16; br x17 */
	static const uint32_t plt[] = { 0xa9bf7bf0, 0x90000010, 0xf9400211, 0x91000210,
					0xd61f0220, NOP,	NOP,	    NOP,
					0x90000010, 0xf9400211, 0x91000210, 0xd61f0220 };

	cr_assert_eq(frame_size(plt, sizeof(plt), 0), 0);
	for (size_t i = 1; i <= 4; i++)
		cr_assert_eq(frame_size(plt, sizeof(plt), i), 16, "at %zu", i);
	for (size_t i = 8; i < ARRAY_SIZE(plt); i++)
		cr_assert_eq(frame_size(plt, sizeof(plt), i), 0, "at %zu", i);
}

Test(arm64_return, is_looked_for_within_1024_instructions)
{
	uint32_t words[1025];

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		words[i] = i < 1024 ? NOP : RET;
	cr_assert_eq(frame_size(words, sizeof(words), 1), 0);
	cr_assert_eq(frame_size(words, sizeof(words), 0), -1);
}

#endif
