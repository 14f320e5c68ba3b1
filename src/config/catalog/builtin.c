/* The catalogs in data/, as the assembler copies them into the program. */
#include <strings.h>

#include "config/catalog/catalog.h"

// clang-format off
#define EMBED(name)                                                \
	__asm__(".pushsection .rodata\n"                           \
		".globl catalog_text_" #name "\n"                  \
		".hidden catalog_text_" #name "\n"                 \
		"catalog_text_" #name ":\n"                        \
		".incbin \"src/config/catalog/data/" #name ".events\"\n" \
		".byte 0\n"                                        \
		".popsection");                                    \
	extern const char catalog_text_##name[]
// clang-format on

EMBED(p5);
EMBED(xscale2);
EMBED(arm11);
EMBED(l210);
EMBED(interconnect);

const struct builtin_catalog builtin_catalogs[BUILTIN_CATALOG_COUNT] = {
	{ "p5", catalog_text_p5 },
	{ "xscale2", catalog_text_xscale2 },
	{ "arm11", catalog_text_arm11 },
	{ "l210", catalog_text_l210 },
	{ "interconnect", catalog_text_interconnect },
};

const struct builtin_catalog *catalog_find_builtin(const char *name)
{
	array_for_each(builtin, builtin_catalogs)
		if (!strcasecmp(builtin->name, name))
			return builtin;
	return NULL;
}
