/*
 * Runs x86-64 code on symbols instead of numbers. A path is one way through the code, and knows
 * the registers and the stack in terms of what they held where it began.
 */
#pragma once

#include "unwind/processor.h"
#include "unwind/x86/instruction.h"

#define X86_WORD 8

/* rbx, rbp and r12 to r15, which a function gives back as it got them. */
#define X86_PRESERVED (1U << X86_RBX | 1U << X86_RBP | 0xfU << X86_R12)

enum x86_value_kind {
	X86_VALUE_UNKNOWN,
	X86_VALUE_SUM,	  /* base + offset */
	X86_VALUE_LOADED, /* the word at base + offset */
};

struct x86_value {
	int32_t offset;
	uint8_t kind;
	uint8_t base; /* a register; above those, a stack pointer that was computed on the way */
};

#define X86_MOST_STORES 24

struct x86_path {
	uint64_t address;
	struct x86_value registers[X86_REGISTER_COUNT];
	bool has_called;
	int32_t highest_call; /* the stack pointer at a call, from where it was at first */
	uint8_t computed_stacks, store_count;
	struct {
		struct x86_value place, value;
	} stores[X86_MOST_STORES];
};

struct x86_path x86_path_begin(uint64_t address);

/*
 * Moves past the instruction, but takes no jump. A call is taken to return with the stack as it
 * was. Returns false if the path can no longer be followed.
 */
bool x86_path_run(struct x86_path *path, const struct x86_instruction *instruction);

struct x86_value x86_path_load(const struct x86_path *path, struct x86_value place);

struct x86_value x86_value_plus(struct x86_value value, int64_t amount);

static inline struct x86_value x86_value_of(uint8_t number)
{
	return (struct x86_value){ 0, X86_VALUE_SUM, number };
}

static inline bool x86_value_same(struct x86_value a, struct x86_value b)
{
	return a.kind != X86_VALUE_UNKNOWN && a.kind == b.kind && a.base == b.base &&
	       a.offset == b.offset;
}

/* Reads code a few hundred bytes at a time. Set `code` in a zeroed one. */
struct x86_window {
	const struct code_reader *code;
	uint64_t start;
	bool filled;
	uint8_t bytes[512];
};

struct x86_instruction x86_window_decode(struct x86_window *window, uint64_t address);

/* DWARF's number for a register. */
uint8_t x86_dwarf_number(uint8_t number);

/* Starts a rule whose return address lies just under base + offset. */
void x86_rule_begin(struct unwind_rule *rule, uint8_t base, int64_t offset);
