#include "unwind/go_rules.h"

#include <string.h>

#define WORD 8

/* In the runtime's _func, counted from after its entry. */
#define FRAME_SIZES_FIELD 12
#define FLAGS_FIELD_1_18 33
#define FLAGS_FIELD_1_20 37

#define FLAG_TOP_FRAME 1
#define FLAG_WRITES_STACK_POINTER 2

#define MOST_STEPS (1 << 16)

static bool read_varint(struct go_bytes bytes, size_t *at, uint32_t *value)
{
	*value = 0;
	for (int shift = 0; shift < 32 && *at < bytes.size; shift += 7) {
		uint8_t byte = bytes.bytes[(*at)++];

		*value |= (uint32_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return true;
	}
	return false;
}

/* Pairs of a change in the size, zigzag-coded, and the number of instructions that it holds for. */
static bool frame_size(const struct go_table *table, const struct go_function *function,
		       uint64_t address, int64_t *size)
{
	uint64_t end = function->start;
	uint32_t offset, change, length;

	memcpy(&offset, function->fields.bytes + FRAME_SIZES_FIELD, sizeof(offset));
	size_t at = offset;

	*size = -1;
	for (int step = 0; offset && step < MOST_STEPS; step++) {
		if (!read_varint(table->values, &at, &change) || (step && !change) ||
		    !read_varint(table->values, &at, &length))
			return false;
		*size += change & 1 ? ~(int64_t)(change >> 1) : change >> 1;
		end += (uint64_t)length * table->instruction_size;
		if (address < end)
			return *size >= 0 && *size <= INT32_MAX;
	}
	return false;
}

static void step_rule(int64_t size, struct unwind_rule *rule)
{
	rule->kind = RULE_STEP;
	rule->cfa_register = REGISTER_SP;
	rule->cfa_offset = size;
	unwind_rule_lose(rule, REGISTER_FP);
	if (REGISTER_RETURN == REGISTER_PC) {
		rule->cfa_offset += WORD;
		unwind_rule_save(rule, REGISTER_PC, -WORD);
	} else if (size) {
		unwind_rule_save(rule, REGISTER_PC, (int32_t)-size);
	} else {
		unwind_rule_return_to(rule, REGISTER_RETURN);
	}
}

static bool is_one_of(const char *name, const char *const *names)
{
	while (*names && strcmp(name, *names) != 0)
		names++;
	return *names;
}

bool go_rules_find(const struct go_table *table, const struct code_query *query,
		   struct unwind_rule *rule)
{
	static const char *const leaving[] = { "runtime.mcall", "runtime.morestack", NULL };
	static const char *const switching[] = { "runtime.systemstack", "runtime.asmcgocall",
						 "runtime.nanotime1", "time.now", NULL };
	size_t flags_field = table->format == GO_1_18 ? FLAGS_FIELD_1_18 : FLAGS_FIELD_1_20;
	struct go_function function;
	int64_t size;

	if (table->format < GO_1_18 || !go_table_find(table, query->address, &function) ||
	    function.fields.size <= flags_field ||
	    !frame_size(table, &function, query->address, &size))
		return false;
	uint8_t flags = function.fields.bytes[flags_field];
	/* A signal handler makes it look as if the interrupted code had called these. */
	bool is_injected = !strcmp(function.name, "runtime.asyncPreempt") ||
			   !strcmp(function.name, "runtime.sigpanic") ||
			   !strcmp(function.name, "runtime.sigpanic0");

	unwind_rule_clear(rule);
	/* What mcall and morestack call never returns: it has put the goroutine aside. */
	if ((flags & FLAG_TOP_FRAME && strcmp(function.name, "runtime.sigtramp") != 0) ||
	    (query->in_call && is_one_of(function.name, leaving))) {
		rule->kind = RULE_ROOT;
		return true;
	}
	if (MACHINE_WALKS_FRAME_CHAIN && flags & FLAG_WRITES_STACK_POINTER &&
	    is_one_of(function.name, switching)) {
		rule->kind = RULE_GO_SWITCH;
		rule->cfa_offset = size + WORD; /* as it was before the switch */
		return true;
	}
	/* The callers may be on a stack that was not copied. */
	if (flags & FLAG_WRITES_STACK_POINTER || (is_injected && REGISTER_RETURN != REGISTER_PC))
		return true;
	step_rule(size, rule);
	rule->signal_frame = is_injected;
	return true;
}
