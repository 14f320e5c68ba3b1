/*
 * The functions that an interpreter offers to Python programs, such as re.Pattern.match. Even a
 * stripped file has their names, in its tables of methods.
 */
#pragma once

#include "base/map64.h"
#include "runtimes/python/capture.h"
#include "symbols/binary.h"

/* A zeroed one is empty. */
struct python_builtins {
	uint64_t start;		 /* the address of .data */
	VECTOR(uint64_t) words;	 /* its contents, relocated */
	struct map64 by_address; /* of a function: the word where its PyMethodDef starts */
};

void python_builtins_load(struct python_builtins *builtins, struct binary *binary);

static inline bool python_is_builtin(const struct python_builtins *builtins, uint64_t function)
{
	return map64_get(&builtins->by_address, function) != NO_ID;
}

/* The name, which the caller frees; or NULL if several methods share the function. */
char *python_builtin_name(const struct python_builtins *builtins, const struct elf_file *file,
			  const struct python_offsets *at, uint64_t function);

void python_builtins_free(struct python_builtins *builtins);
