/* The smallest ELF file that has code, and one section of the caller's. */
#pragma once

#include "profile/file/codec.h"

/* The address of its code, which is 256 bytes of zeros. */
#define MADE_ELF_TEXT 0x1000

/* The section comes last in the file, and says that it has `claimed` bytes. */
byte_vector made_elf(const char *name, uint32_t type, const void *contents, size_t size,
		     uint64_t claimed);
