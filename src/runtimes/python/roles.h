/*
 * What each native function of an interpreter is for. A stripped file names only those that it
 * exports, so the others are found by who jumps to them, and by the tables of methods.
 */
#pragma once

#include "base/intern.h"
#include "runtimes/python/builtins.h"

enum python_role {
	ROLE_FOREIGN,	/* it is in another binary */
	ROLE_EVALUATOR, /* the evaluation loop */
	ROLE_BUILTIN,	/* work that a program asks for by name, such as re.Pattern.match */
	ROLE_HOST,	/* of a program that has the interpreter linked in */
	ROLE_DISPATCH,	/* it passes a call on */
	ROLE_INTERFACE, /* another whose name starts with Py or _Py */
	ROLE_INTERNAL,	/* another that has a name */
	ROLE_NAMELESS,
};

struct python_native {
	enum python_role role;
	bool may_collect;  /* it is near the garbage collector's entry */
	bool may_take_gil; /* in a host's binary, only those near the GIL's entries may */
	bool has_symbol;
	const char *builtin; /* the name of a builtin that has no symbol; or NULL */
};

/* A zeroed one is ready. */
struct python_roles {
	bool is_loaded;
	bool is_embedded; /* the file is a program of another name */
	uint64_t evaluator, evaluator_cold_part;
	struct map64 near_collector, near_gil; /* sets of functions */
	struct python_builtins builtins;
	struct map64 by_address, by_function;
	VECTOR(struct python_native) natives;
	struct intern_pool names;
};

/* Of the function at that link-time address. The binary is the same file at every call. */
struct python_native python_roles_find(struct python_roles *roles, struct binary *binary,
				       const struct python_offsets *at, uint64_t address);

void python_roles_free(struct python_roles *roles);
