#include "runtimes/python/roles.h"

#include "base/file.h"
#include "base/text.h"
#include "symbols/names/code_name.h"
#include "symbols/names/exports.h"

#define LARGEST_FUNCTION (1 << 20)
#define MOST_NEIGHBOURS 256
/* Only a part of the same function is jumped into so often, at places other than its start. */
#define JUMPS_INTO_COLD_PART 8

typedef VECTOR(uint64_t) address_vector;

/*
 * Where the function's calls and long jumps lead. On x86-64 this takes every byte for the start of
 * an instruction, so some are false; hardly any of those lead to the start of a function.
 */
static void find_targets(struct binary *binary, uint64_t function, address_vector *targets)
{
	const struct function_range *range = function_ranges_find(binary_ranges(binary), function);
	size_t size = range ? MIN(range->end - range->start, LARGEST_FUNCTION) : 0;
	AUTO_FREE uint8_t *code = memory_zeroed(size + 1, 1);
	int32_t word;

	size = range ? binary_read_code(binary, range->start, code, size) : 0;
#ifdef __x86_64__
	for (size_t i = 1; i + sizeof(word) <= size; i++) {
		memcpy(&word, code + i, sizeof(word));
		if ((code[i - 1] & 0xfe) == 0xe8 ||
		    (i > 1 && code[i - 2] == 0x0f && (code[i - 1] & 0xf0) == 0x80))
			vector_push(targets, range->start + i + sizeof(word) + word);
	}
#else
	for (size_t i = 0; i + sizeof(word) <= size; i += sizeof(word)) {
		memcpy(&word, code + i, sizeof(word));
		if ((word & 0x7c000000) == 0x14000000) /* B or BL */
			vector_push(targets,
				    range->start + i + ((int32_t)((uint32_t)word << 6) >> 4));
	}
#endif
}

static uint64_t find_cold_part(struct binary *binary, uint64_t function)
{
	AUTO_VECTOR address_vector targets = { 0 };
	AUTO_MAP64 struct map64 jumps = { 0 };
	uint32_t most = JUMPS_INTO_COLD_PART - 1;
	uint64_t found = 0;

	find_targets(binary, function, &targets);
	vector_for_each(target, &targets) {
		const struct function_range *range =
			function_ranges_find(binary_ranges(binary), *target);

		if (!range || range->start == function || range->start == *target)
			continue;
		uint32_t count = map64_intern(&jumps, range->start, 0) + 1;

		map64_set(&jumps, range->start, count);
		if (count > most) {
			most = count;
			found = range->start;
		}
	}
	return found;
}

/* Adds the function, and those that it calls within that many steps and that are not exported. */
// NOLINTNEXTLINE(misc-no-recursion): the steps bound it
static void add_neighbours(struct map64 *set, struct binary *binary, uint64_t function,
			   uint32_t steps)
{
	AUTO_VECTOR address_vector targets = { 0 };
	uint32_t before = map64_get(set, function);

	if (!function || set->count >= MOST_NEIGHBOURS || (before != NO_ID && before >= steps))
		return;
	map64_set(set, function, steps);
	if (steps)
		find_targets(binary, function, &targets);
	vector_for_each(target, &targets) {
		const struct function_range *range =
			function_ranges_find(binary_ranges(binary), *target);
		const struct symbol *symbol = symbol_table_find(binary_symbols(binary), *target);

		if (range && range->start == *target &&
		    !(symbol && elf_export_address(&binary->file, symbol->name) &&
		      text_starts_with(symbol->name, "Py")))
			add_neighbours(set, binary, *target, steps - 1);
	}
}

static void load(struct python_roles *roles, struct binary *binary)
{
	const struct elf_file *file = &binary->file;
	const char *name = file_base_name(binary->path);

	roles->is_loaded = true;
	roles->is_embedded = !text_starts_with(name, "python") &&
			     !text_starts_with(name, "libpython") &&
			     !text_starts_with(name, "platform-python");
	roles->evaluator = elf_symbol_address(file, "_PyEval_EvalFrameDefault");
	roles->evaluator_cold_part = find_cold_part(binary, roles->evaluator);
	add_neighbours(&roles->near_collector, binary, elf_symbol_address(file, "PyGC_Collect"), 2);
	python_builtins_load(&roles->builtins, binary);
	if (!roles->is_embedded)
		return;
	add_neighbours(&roles->near_gil, binary, elf_symbol_address(file, "PyEval_RestoreThread"),
		       3);
	add_neighbours(&roles->near_gil, binary, elf_symbol_address(file, "PyEval_SaveThread"), 3);
}

static bool has_any(const char *name, const char *const *parts, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (strstr(name, parts[i]))
			return true;
	return false;
}

static enum python_role role_by_name(const char *name, bool is_embedded)
{
	static const char *const dispatch[] = {
		"ectorcall",	 "PyObject_Call",      "_MakeTpCall", "cfunction_",
		"_FastCall",	 "PyEval_Eval",	       "_PyEval_",    "_TAIL_CALL_",
		"call_function", "function_code_fast", "gen_send_ex", "slot_tp_",
		"do_call_core",	 "run_eval_code_obj",  "pyrun_file",  "run_mod",
	};
	/* A builtin's entry may have jumped to these, and left no frame. */
	static const char *const builtin[] = { "_impl", "builtin_", "sre_" };

	if (has_any(name, dispatch, ARRAY_SIZE(dispatch)))
		return ROLE_DISPATCH;
	if (text_starts_with(name + (*name == '_'), "Py"))
		return ROLE_INTERFACE;
	if (is_embedded)
		return ROLE_HOST;
	return has_any(name, builtin, ARRAY_SIZE(builtin)) && !strstr(name, "long_") ?
		       ROLE_BUILTIN :
		       ROLE_INTERNAL;
}

static struct python_native describe(struct python_roles *roles, struct binary *binary,
				     const struct python_offsets *at, struct code_name name)
{
	struct python_native native = {
		.role = ROLE_NAMELESS,
		.may_collect = map64_get(&roles->near_collector, name.start) != NO_ID,
		.may_take_gil =
			!roles->is_embedded || map64_get(&roles->near_gil, name.start) != NO_ID,
		.has_symbol = name.naming == CODE_SYMBOL,
	};

	if (name.start == roles->evaluator || name.start == roles->evaluator_cold_part)
		native.role = ROLE_EVALUATOR;
	else if (python_is_builtin(&roles->builtins, name.start))
		native.role = ROLE_BUILTIN;
	else if (native.has_symbol)
		native.role = role_by_name(name.symbol, roles->is_embedded);
	if (native.role == ROLE_BUILTIN && !native.has_symbol) {
		AUTO_FREE char *text =
			python_builtin_name(&roles->builtins, &binary->file, at, name.start);

		native.builtin = text ? intern_copy(&roles->names, text) : NULL;
	}
	return native;
}

struct python_native python_roles_find(struct python_roles *roles, struct binary *binary,
				       const struct python_offsets *at, uint64_t address)
{
	uint32_t index = map64_get(&roles->by_address, address);

	if (index != NO_ID)
		return roles->natives.items[index];
	if (!roles->is_loaded)
		load(roles, binary);
	struct code_name name = code_name_find(binary, address);

	index = map64_intern(&roles->by_function, name.start, roles->natives.count);
	if (index == roles->natives.count)
		vector_push(&roles->natives, describe(roles, binary, at, name));
	map64_set(&roles->by_address, address, index);
	return roles->natives.items[index];
}

void python_roles_free(struct python_roles *roles)
{
	map64_free(&roles->near_collector);
	map64_free(&roles->near_gil);
	python_builtins_free(&roles->builtins);
	map64_free(&roles->by_address);
	map64_free(&roles->by_function);
	vector_free(&roles->natives);
	intern_free(&roles->names);
}
