#include "unwind/arm64/to_return.h"

#ifdef __aarch64__

#include "base/vector.h"

#define WORD 8
#define MOST_INSTRUCTIONS 1024
#define PLT_PUSH_TO_JUMP 16 /* bytes */

#define RETURN 0xd65f03c0
#define RETURN_SIGNED_A 0xd65f0bff
#define RETURN_SIGNED_B 0xd65f0fff

/* In terms of the registers as they are at the address where the search began. */
struct value {
	enum {
		VALUE_UNKNOWN,
		VALUE_SUM,    /* base + offset */
		VALUE_LOADED, /* the word at base + offset */
	} kind;
	uint8_t base;
	int64_t offset;
};

/* Only x29, x30 and sp are followed. */
#define FOLLOWED_COUNT (REGISTER_SP - REGISTER_FP + 1)

struct path {
	uint64_t address;
	struct value registers[FOLLOWED_COUNT];
	struct {
		struct value place, value;
	} stored[FOLLOWED_COUNT]; /* where each was last put, on this path */
};

enum progress {
	PATH_GOES_ON,
	PATH_RETURNS,
	PATH_IS_LOST,
};

struct search {
	VECTOR(struct path) untried;
	uint64_t seen[MOST_INSTRUCTIONS];
	size_t seen_count;
};

static const struct value unknown;

static struct value get(const struct path *path, uint32_t number)
{
	return number >= REGISTER_FP ? path->registers[number - REGISTER_FP] : unknown;
}

static void set(struct path *path, uint32_t number, struct value value)
{
	if (number >= REGISTER_FP)
		path->registers[number - REGISTER_FP] = value;
}

/* For the instructions in which number 31 means the zero register, and not sp. */
static void set_general(struct path *path, uint32_t number, struct value value)
{
	if (number != REGISTER_SP)
		set(path, number, value);
}

static struct value plus(struct value value, int64_t amount)
{
	return value.kind == VALUE_SUM ?
		       (struct value){ VALUE_SUM, value.base, value.offset + amount } :
		       unknown;
}

static bool is_sum(struct value value, uint8_t base, int64_t offset)
{
	return value.kind == VALUE_SUM && value.base == base && value.offset == offset;
}

static struct value load(const struct path *path, struct value place)
{
	if (place.kind != VALUE_SUM)
		return unknown;
	array_for_each(stored, path->stored)
		if (is_sum(stored->place, place.base, place.offset))
			return stored->value;
	return (struct value){ VALUE_LOADED, place.base, place.offset };
}

static void transfer(struct path *path, bool loads, uint32_t number, struct value place)
{
	if (loads) {
		set_general(path, number, load(path, place));
	} else if (number == REGISTER_FP || number == REGISTER_RETURN) {
		path->stored[number - REGISTER_FP].place = place;
		path->stored[number - REGISTER_FP].value = get(path, number);
	}
}

/* ldp and stp, of general or of vector registers. */
static void run_pair(struct path *path, uint32_t instruction)
{
	uint32_t width = arm64_field(instruction, 30, 2), mode = arm64_field(instruction, 23, 2);
	uint32_t base = arm64_field(instruction, 5, 5);
	bool vector = arm64_field(instruction, 26, 1), loads = arm64_field(instruction, 22, 1);
	bool writes_back = mode & 1, after = mode == 1;
	int64_t offset =
		arm64_signed_field(instruction, 15, 7) * (4 << (vector ? width : width / 2));
	struct value moved = plus(get(path, base), offset);
	struct value place = width != 2 ? unknown : after ? get(path, base) : moved;

	if (!vector) {
		transfer(path, loads, arm64_field(instruction, 0, 5), place);
		transfer(path, loads, arm64_field(instruction, 10, 5), plus(place, WORD));
	}
	if (writes_back)
		set(path, base, moved);
}

/* ldr and str in their many forms. */
static void run_single(struct path *path, uint32_t instruction)
{
	uint32_t base = arm64_field(instruction, 5, 5), mode = arm64_field(instruction, 10, 2);
	bool scaled = arm64_field(instruction, 24, 1);
	bool immediate = scaled || !arm64_field(instruction, 21, 1);
	bool writes_back = !scaled && immediate && mode & 1, after = writes_back && mode == 1;
	int64_t offset = scaled ? (int64_t)arm64_field(instruction, 10, 12) * WORD :
				  arm64_signed_field(instruction, 12, 9);
	struct value moved = plus(get(path, base), offset);
	bool is_word = immediate && arm64_field(instruction, 30, 2) == 3;
	struct value place = after ? get(path, base) : moved;

	if (!arm64_field(instruction, 26, 1))
		transfer(path, arm64_field(instruction, 22, 2), arm64_field(instruction, 0, 5),
			 is_word ? place : unknown);
	if (writes_back)
		set(path, base, moved);
}

static void run_data(struct path *path, uint32_t instruction)
{
	uint32_t target = arm64_field(instruction, 0, 5);

	if ((instruction & 0xbf800000) == 0x91000000) { /* add and sub of a constant */
		int64_t amount = (int64_t)arm64_field(instruction, 10, 12)
				 << 12 * arm64_field(instruction, 22, 1);

		set(path, target,
		    plus(get(path, arm64_field(instruction, 5, 5)),
			 arm64_field(instruction, 30, 1) ? -amount : amount));
	} else if ((instruction & 0x3a000000) == 0x28000000) {
		run_pair(path, instruction);
	} else if ((instruction & 0x3a000000) == 0x38000000) {
		run_single(path, instruction);
	} else if ((instruction & 0xbfe00000) == 0x8b200000 || /* add and sub of a register */
		   (instruction & 0xff800000) == 0x92000000 || /* and, which aligns sp */
		   (instruction & 0xffa0f800) == 0x04205000) { /* addvl and addpl */
		set(path, target, unknown);
	} else if ((instruction & 0x1c000000) == 0x10000000 || /* the rest of integer arithmetic */
		   (instruction & 0x0e000000) == 0x0a000000) {
		set_general(path, target, unknown);
	}
}

/* Every path to a return agrees on the frame, so either way of a condition will do. */
static void leave_for_later(struct search *search, struct path path, int64_t distance)
{
	path.address += distance * ARM64_INSTRUCTION_SIZE;
	vector_push(&search->untried, path);
}

static enum progress run(struct search *search, struct path *path, uint32_t instruction)
{
	int64_t distance = 1;

	if (instruction == RETURN || instruction == RETURN_SIGNED_A ||
	    instruction == RETURN_SIGNED_B || instruction == ARM64_JUMP_X17)
		return PATH_RETURNS;
	if ((instruction & 0xfc000000) == 0x14000000) /* b */
		distance = arm64_signed_field(instruction, 0, 26);
	else if (arm64_is_call(instruction))
		set(path, REGISTER_RETURN, unknown);
	else if ((instruction & 0xff000000) == 0x54000000 || /* b.cond */
		 (instruction & 0x7e000000) == 0x34000000)   /* cbz, cbnz */
		leave_for_later(search, *path, arm64_signed_field(instruction, 5, 19));
	else if ((instruction & 0x7e000000) == 0x36000000) /* tbz, tbnz */
		leave_for_later(search, *path, arm64_signed_field(instruction, 5, 14));
	else if ((instruction & 0xfe000000) == 0xd6000000 || /* any other jump to a register */
		 (instruction & 0xffe00000) == 0xd4200000 || /* brk */
		 !(instruction >> 16))			     /* udf */
		return PATH_IS_LOST;
	else
		run_data(path, instruction);
	path->address += distance * ARM64_INSTRUCTION_SIZE;
	return PATH_GOES_ON;
}

static bool visit(struct search *search, uint64_t address)
{
	for (size_t i = 0; i < search->seen_count; i++)
		if (search->seen[i] == address)
			return false;
	if (search->seen_count == MOST_INSTRUCTIONS)
		return false;
	search->seen[search->seen_count++] = address;
	return true;
}

/* The jump that ends the head of a lazy PLT is no tail call: the binder pops what that pushed. */
static void pop_for_binder(const struct code_reader *code, struct path *path)
{
	uint32_t before = 0;

	if (code->read(code, path->address - PLT_PUSH_TO_JUMP, &before, sizeof(before)) &&
	    before == ARM64_PLT_PUSH)
		set(path, REGISTER_SP, plus(get(path, REGISTER_SP), 2L * WORD));
}

static bool reaches_return(struct search *search, const struct code_reader *code, struct path *path)
{
	enum progress progress = PATH_GOES_ON;

	while (progress == PATH_GOES_ON) {
		uint32_t instruction = 0;

		if (!visit(search, path->address) ||
		    !code->read(code, path->address, &instruction, sizeof(instruction)))
			return false;
		if (instruction == ARM64_JUMP_X17)
			pop_for_binder(code, path);
		progress = run(search, path, instruction);
	}
	return progress == PATH_RETURNS;
}

static bool save_if_loaded(struct unwind_rule *rule, uint8_t number, struct value value)
{
	if (value.kind != VALUE_LOADED || value.base != rule->cfa_register)
		return false;
	unwind_rule_save(rule, number, (int32_t)(value.offset - rule->cfa_offset));
	return true;
}

static bool rule_at_return(const struct path *path, struct unwind_rule *rule)
{
	struct value stack = get(path, REGISTER_SP), frame = get(path, REGISTER_FP);
	struct value link = get(path, REGISTER_RETURN);

	unwind_rule_clear(rule);
	rule->kind = RULE_STEP;
	rule->cfa_register = stack.base;
	rule->cfa_offset = stack.offset;
	if (stack.kind != VALUE_SUM ||
	    !(is_sum(frame, REGISTER_FP, 0) || save_if_loaded(rule, REGISTER_FP, frame)))
		return false;
	if (!is_sum(link, REGISTER_RETURN, 0))
		return save_if_loaded(rule, REGISTER_PC, link);
	unwind_rule_return_to(rule, REGISTER_RETURN);
	return true;
}

void arm64_return_rule(const struct code_reader *code, uint64_t address, struct unwind_rule *rule)
{
	struct search search = { 0 };
	struct path start = { address };
	bool found = false;

	for (uint8_t number = REGISTER_FP; number <= REGISTER_SP; number++)
		set(&start, number, (struct value){ VALUE_SUM, number });
	vector_push(&search.untried, start);
	while (!found && search.untried.count) {
		struct path path = search.untried.items[--search.untried.count];

		found = reaches_return(&search, code, &path) && rule_at_return(&path, rule);
	}
	vector_free(&search.untried);
	if (!found)
		unwind_rule_clear(rule);
}

#endif
