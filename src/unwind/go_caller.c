#include "unwind/go_caller.h"

#include "base/memory.h"

/* x86-64: an operation, and a distance from the end of the instruction. */
#define CALL 0xe8
#define CALL_SIZE 5
#define LEA 0x8d
#define LEA_SIZE 6 /* without its prefix */

#define LONGEST_FUNCTION (64 << 10)
#define FARTHEST_CLOSURE 32 /* functions after the one that makes it */

/* What an instruction refers to, given its end in memory and in the program. */
static uint64_t target(const uint8_t *end, uint64_t end_address)
{
	int32_t distance;

	memcpy(&distance, end - sizeof(distance), sizeof(distance));
	return end_address + distance;
}

static bool function_at(struct stack_frame place, struct go_function *function)
{
	return go_table_find(binary_go_table(place.binary), stack_frame_address(&place), function);
}

static bool find_direct_callee(struct stack_frame call, struct go_function *callee)
{
	uint64_t end = stack_frame_address(&call) + 1;
	uint8_t bytes[CALL_SIZE] = { 0 };

	if (!binary_read_code(call.binary, end - CALL_SIZE, bytes, CALL_SIZE) || *bytes != CALL)
		return false;
	uint64_t start = target(bytes + CALL_SIZE, end);

	return go_table_find(binary_go_table(call.binary), start, callee) && callee->start == start;
}

/* The compiler names a closure after the function that makes it, and puts it after that one. */
static bool find_maker(const struct go_table *table, const struct go_function *closure,
		       struct go_function *maker)
{
	const char *suffix = strstr(closure->name, ".func");

	*maker = *closure;
	for (int i = 0;
	     suffix && i < FARTHEST_CLOSURE && go_table_find(table, maker->start - 1, maker); i++)
		if (!strncmp(maker->name, closure->name, suffix - closure->name) &&
		    !maker->name[suffix - closure->name])
			return true;
	return false;
}

/*
 * The last byte of the function's call to `callee`: the first after it takes the address of
 * `closure`, or else its only one. The function's entry if it could be any of several; 0 if none.
 */
static uint64_t find_call(const struct binary *binary, const struct go_function *function,
			  uint64_t callee, uint64_t closure)
{
	size_t size = function->end - function->start, calls = 0;
	AUTO_FREE uint8_t *code = size <= LONGEST_FUNCTION ? memory_new_array(uint8_t, size) : NULL;
	bool has_closure = false;
	uint64_t found = 0;

	if (!code || !binary_read_code(binary, function->start, code, size))
		return 0;
	for (size_t end = LEA_SIZE; end <= size; end++) {
		uint64_t address = function->start + end;

		has_closure |=
			code[end - LEA_SIZE] == LEA && target(code + end, address) == closure;
		if (code[end - CALL_SIZE] != CALL || target(code + end, address) != callee)
			continue;
		found = address - 1;
		if (has_closure)
			return found;
		calls++;
	}
	return calls > 1 ? function->start : found;
}

/*
 * It is what `outer` calls. Where that call is not direct, it is the maker of the closure that runs
 * on the system stack. Either way it must call the function that has no frame.
 */
bool go_caller_add(struct stack_frame outer, bool changes_stacks, struct unwound_stack *result)
{
	const struct stack_frame *last = &result->frames[result->count - 1];
	struct binary *binary = last->binary;
	struct go_function callee, closure = { 0 }, caller;

	if (outer.binary != binary || !function_at(*last, &callee) || binary_was_changed(binary))
		return false;
	bool runs_go =
		changes_stacks && last[-1].binary == binary && function_at(last[-1], &closure);

	if (!find_direct_callee(outer, &caller) &&
	    !(runs_go && find_maker(binary_go_table(binary), &closure, &caller)))
		return false;
	uint64_t call = find_call(binary, &caller, callee.start, closure.start);

	if (call)
		result->frames[result->count++] = stack_frame_at(binary, call, 0);
	return call;
}
