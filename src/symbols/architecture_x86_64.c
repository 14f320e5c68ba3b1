#include "symbols/architecture.h"

#ifdef __x86_64__

#include <string.h>

#define JUMP_THROUGH_SLOT "\xff\x25" /* jmp *DISPLACEMENT(%rip) */
#define JUMP_SIZE 6

#define LENGTH(instruction) (sizeof(instruction) - 1)
#define IS(code, instruction) (!memcmp(code, instruction, LENGTH(instruction)))

bool architecture_is_marker(UNUSED const char *symbol)
{
	return false;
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

#endif
