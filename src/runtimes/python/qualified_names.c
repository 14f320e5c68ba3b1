#include "runtimes/python/qualified_names.h"

#include "base/text.h"

#define DEEPEST 5		 /* a decorated property of a class in a class */
#define TYPE_OF_TYPES (1U << 31) /* Py_TPFLAGS_TYPE_SUBCLASS */

enum holder {
	HOLDS_NOTHING,
	HOLDER_FUNCTION,
	HOLDER_CLASS,
	HOLDS_ONE, /* its first member is the object that it wraps */
	HOLDS_TWO, /* a property, with its getter and setter */
};

struct search {
	struct python_reader *reader;
	struct python_module *module;
	struct map64 holders; /* by type */
	struct map64 seen;
};

static enum holder holder_of(struct search *search, uint64_t type)
{
	uint32_t holder = map64_get(&search->holders, type);

	if (holder != NO_ID)
		return holder;
	struct python_reader *reader = search->reader;
	struct python_type_name name = python_type_name(reader, type);

	if (!strcmp(name.text, "function"))
		holder = HOLDER_FUNCTION;
	else if (!strcmp(name.text, "staticmethod") || !strcmp(name.text, "classmethod") ||
		 !strcmp(name.text, "cell"))
		holder = HOLDS_ONE;
	else if (!strcmp(name.text, "property"))
		holder = HOLDS_TWO;
	else if (python_word(reader, type + reader->plan->at.type_flags) & TYPE_OF_TYPES)
		holder = HOLDER_CLASS;
	else
		holder = HOLDS_NOTHING;
	map64_set(&search->holders, type, holder);
	return holder;
}

static void visit(struct search *search, uint64_t object, int depth);

// NOLINTNEXTLINE(misc-no-recursion): DEEPEST bounds it
static void visit_function(struct search *search, uint64_t address, int depth)
{
	struct python_reader *reader = search->reader;
	const struct python_offsets *at = &reader->plan->at;
	AUTO_VECTOR python_addresses cells = { 0 };
	struct python_function function = { address,
					    python_word(reader, address + at->function_code) };
	__u64 code[32] = { 0 };

	python_read(reader, function.code, code, PYTHON_CODE_BYTES);
	function.file = python_field(code, at->code_file);
	function.first_line = python_field(code, at->code_first_line);
	vector_push(&search->module->functions, function);
	/* A decorator's wrapper has the function that it wraps in a cell. */
	python_tuple_items(reader, python_word(reader, address + at->function_closure), &cells);
	vector_for_each(cell, &cells)
		visit(search, python_word(reader, *cell + at->object_length), depth + 1);
}

// NOLINTNEXTLINE(misc-no-recursion): DEEPEST bounds it
static void visit(struct search *search, uint64_t object, int depth)
{
	struct python_reader *reader = search->reader;
	const struct python_offsets *at = &reader->plan->at;
	AUTO_VECTOR python_items members = { 0 };

	if (!object || depth > DEEPEST || !reader->reads_left ||
	    map64_get(&search->seen, object) != NO_ID)
		return;
	map64_set(&search->seen, object, 0);
	switch (holder_of(search, python_word(reader, object + at->object_type))) {
	case HOLDER_FUNCTION:
		visit_function(search, object, depth);
		break;
	case HOLDER_CLASS:
		python_dict_items(reader, python_word(reader, object + at->type_dict), &members);
		vector_for_each(member, &members)
			visit(search, member->value, depth + 1);
		break;
	case HOLDS_TWO:
		visit(search, python_word(reader, object + at->object_length + 8), depth + 1);
		__attribute__((fallthrough));
	case HOLDS_ONE:
		visit(search, python_word(reader, object + at->object_length), depth + 1);
		break;
	case HOLDS_NOTHING:
		break;
	}
}

/* A module that is being imported has more globals each time. */
static const struct python_module *module_of(struct python_modules *modules,
					     struct python_reader *reader, uint64_t family,
					     uint64_t globals)
{
	uint32_t index =
		map64_intern(&modules->by_globals, python_mix(python_mix(0, family), globals),
			     modules->modules.count);
	AUTO_VECTOR python_items items = { 0 };

	vector_extend(&modules->modules, index + 1, 0);
	struct search search = { reader, &modules->modules.items[index] };

	python_dict_items(reader, globals, &items);
	if (items.count == search.module->global_count)
		return search.module;
	modules->function_count -= search.module->functions.count;
	search.module->global_count = items.count;
	search.module->functions.count = 0;
	vector_for_each(item, &items)
		visit(&search, item->value, 0);
	modules->function_count += search.module->functions.count;
	map64_free(&search.holders);
	map64_free(&search.seen);
	return search.module;
}

/* The string's text if it qualifies the name. functools.wraps gives a function another's. */
static char *if_qualifies(struct python_reader *reader, uint64_t string, const char *name)
{
	AUTO_FREE char *ending = text_format(".%s", name);
	char *text = python_string(reader, string);

	if (text && text_ends_with(text, ending) && !strchr(text, ' '))
		return text;
	free(text);
	return NULL;
}

/* The one constant that names a function within a function so. */
static char *only_local_name(struct python_reader *reader, const python_addresses *constants,
			     const char *name)
{
	char *found = NULL;
	size_t count = 0;

	vector_for_each(constant, constants) {
		AUTO_FREE char *text = if_qualifies(reader, *constant, name);

		if (text && strstr(text, ".<locals>.") && !count++)
			found = text_copy(text);
	}
	if (count == 1)
		return found;
	free(found);
	return NULL;
}

/* The code that makes a function has the function's code and qualified name as constants. */
// NOLINTNEXTLINE(misc-no-recursion): DEEPEST bounds it
static char *name_within(struct python_reader *reader, uint64_t outer, uint64_t code,
			 const char *name, int depth)
{
	const struct python_offsets *at = &reader->plan->at;
	uint64_t code_type = python_word(reader, outer + at->object_type);
	AUTO_VECTOR python_addresses constants = { 0 };
	char *found = NULL;

	python_tuple_items(reader, python_word(reader, outer + at->code_constants), &constants);
	vector_for_each(constant, &constants)
		if (*constant == code)
			return only_local_name(reader, &constants, name);
	vector_for_each(constant, &constants)
		if (!found && depth < DEEPEST && reader->reads_left &&
		    python_word(reader, *constant + at->object_type) == code_type)
			found = name_within(reader, *constant, code, name, depth + 1);
	return found;
}

char *python_qualified_name(struct python_modules *modules, struct python_reader *reader,
			    uint64_t family, uint64_t globals, const struct python_code *code,
			    const char *name)
{
	const struct python_offsets *at = &reader->plan->at;
	const struct python_function *outer = NULL;

	if (!strcmp(name, "<module>"))
		return NULL;
	const struct python_module *module = module_of(modules, reader, family, globals);

	vector_for_each(function, &module->functions) {
		if (function->file != code->file_address || function->first_line > code->first_line)
			continue;
		if (function->code == code->address &&
		    python_word(reader, function->address + at->function_code) == code->address) {
			char *qualified = if_qualifies(
				reader, python_word(reader, function->address + at->function_name),
				name);

			if (qualified)
				return qualified;
		}
	}
	/* Otherwise it may be within the last function that starts above it. */
	vector_for_each(function, &module->functions)
		if (function->file == code->file_address && function->code != code->address &&
		    function->first_line <= code->first_line &&
		    (!outer || function->first_line > outer->first_line))
			outer = function;
	return outer ? name_within(reader, outer->code, code->address, name, 0) : NULL;
}

void python_modules_free(struct python_modules *modules)
{
	vector_for_each(module, &modules->modules)
		vector_free(&module->functions);
	vector_free(&modules->modules);
	map64_free(&modules->by_globals);
	modules->function_count = 0;
}
