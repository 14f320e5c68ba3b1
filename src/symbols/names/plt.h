/* The stubs through which a binary calls into others. They have no symbols of their own. */
#pragma once

#include "symbols/elf_file.h"

struct plt_stub {
	uint64_t start;
	const char *target; /* a symbol's name, or NULL where the stub has a resolver instead */
	uint64_t resolver;  /* the address of the function that picks the target at load time */
};

/* Returns false if the address is in no stub, or its target cannot be told. */
bool plt_find_stub(const struct elf_file *file, uint64_t address, struct plt_stub *stub);
