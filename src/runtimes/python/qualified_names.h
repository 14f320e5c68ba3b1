/*
 * Before 3.11 a code object knows only its own name, such as `total`. `Cart.total` is in the
 * function object, which a frame does not point to. So the functions of a module are looked for
 * from its globals, and those within a function among the constants of its code.
 */
#pragma once

#include "base/map64.h"
#include "runtimes/python/objects.h"

struct python_function {
	uint64_t address, code, file;
	uint32_t first_line;
};

struct python_module {
	size_t global_count; /* when its functions were looked for */
	VECTOR(struct python_function) functions;
};

/* A zeroed one is empty. */
struct python_modules {
	struct map64 by_globals;
	VECTOR(struct python_module) modules;
	size_t function_count;
};

/*
 * The qualified name of code that has that plain name, or NULL if it is not known for sure. The
 * caller frees it. `family` is the same for processes that share addresses by a fork.
 */
char *python_qualified_name(struct python_modules *modules, struct python_reader *reader,
			    uint64_t family, uint64_t globals, const struct python_code *code,
			    const char *name);

void python_modules_free(struct python_modules *modules);
