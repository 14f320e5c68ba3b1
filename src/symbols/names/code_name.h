/* What the code at an address of a binary is called. */
#pragma once

#include "symbols/binary.h"

enum code_naming {
	CODE_UNKNOWN,
	CODE_SYMBOL,
	CODE_STUB,  /* a PLT stub that leads to the symbol */
	CODE_RANGE, /* no symbol, but the unwind table knows where the function starts */
};

struct code_name {
	enum code_naming naming;
	uint64_t start;
	const char *symbol; /* still mangled; lives as long as the binary */
	const char *source; /* the file of a static function, or NULL */
	bool is_ada;
};

/* A cold part has the name and the start of the function that it was split from. */
struct code_name code_name_find(struct binary *binary, uint64_t address);

/* As users see it: "ns::f(int)", "memcpy@plt", "perl+0x1a2b0". The caller frees it. */
char *code_name_text(struct code_name name, const char *binary_path);
