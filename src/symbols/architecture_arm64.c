#include "symbols/architecture.h"

#ifdef __aarch64__

#include <string.h>

#include "symbols/arm64_encoding.h"

#define WORD 8
#define PAGE_BITS 12

#define NO_OPERATION 0xd503201f
#define PLT_HEADER_SIZE 32
#define PLAIN_STUB_SIZE 16
/* With room for a landing pad, a check of the slot's signature, or both. */
#define GUARDED_STUB_SIZE 24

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

#endif
