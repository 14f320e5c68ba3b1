/* A folder of the running test's own, which is removed when the test ends. */
#pragma once

#include "base/common.h"

/* Lets memory from the heap live until the test ends. Returns it. */
void *scratch_keep(void *memory);

/* Formats a string that lives until the test ends. */
char *scratch_text(const char *format, ...) PRINTF_LIKE(1);

const char *scratch_folder(void);

/* The path of a file in the folder. */
const char *scratch_path(const char *name);

/* Writes a file in the folder, making the folders on its way. Returns its path. */
const char *scratch_write(const char *name, const char *text);
const char *scratch_write_bytes(const char *name, const void *bytes, size_t size);

/* The bytes of any file, with a NUL after them. `size` may be NULL. */
char *scratch_read(const char *path, size_t *size);

/* The path of something that was built, such as "pitop" or "tests/programs/shares". */
const char *built_path(const char *name);
