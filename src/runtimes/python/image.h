/* The constants and the initial data in an interpreter's file, by their link-time addresses. */
#pragma once

#include "symbols/elf_file.h"

/* NULL unless the file has all of these bytes. They live as long as the file. */
const void *python_image_bytes(const struct elf_file *file, uint64_t address, size_t size);
