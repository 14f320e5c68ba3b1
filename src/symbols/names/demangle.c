#include "symbols/names/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

#undef ARRAY_SIZE /* libiberty has its own */

#include "base/text.h"

/* A short mangled name can stand for gigabytes, so demangling is abandoned at this length. */
#define LONGEST_NAME 8192

struct output {
	char text[LONGEST_NAME];
	size_t length;
	jmp_buf too_long;
};

typedef int demangler(const char *mangled, int options, demangle_callbackref callback,
		      void *opaque);

static void add_piece(const char *piece, size_t length, void *opaque)
{
	struct output *output = opaque;

	if (length >= sizeof(output->text) - output->length)
		longjmp(output->too_long, 1);
	/* An empty name of Rust's comes without a pointer. */
	if (length)
		memcpy(output->text + output->length, piece, length);
	output->length += length;
}

static bool try_demangler(demangler *attempt, const char *name, struct output *output)
{
	output->length = 0;
	if (setjmp(output->too_long))
		return false;
	return attempt(name, DMGL_PARAMS | DMGL_ANSI, add_piece, output);
}

char *demangle(const char *symbol)
{
	char *name = text_format("%.*s", (int)strcspn(symbol, "@"), symbol);
	char *promotion = strstr(name, ".llvm.");
	struct output output;

	/* LLVM adds a hash to a private function that another unit comes to call. */
	if (promotion)
		*promotion = '\0';
	/* Rust's older mangling is also valid C++, so Rust goes first. */
	if (name[0] != '_' || (!try_demangler(rust_demangle_callback, name, &output) &&
			       !try_demangler(cplus_demangle_v3_callback, name, &output)))
		return name;
	free(name);
	return text_format("%.*s", (int)output.length, output.text);
}
