/* The names under which functions and binaries are compared, which another build or run keeps. */
#pragma once

#include "base/intern.h"
#include "profile/profile.h"

/* A native name without what the compiler added to it, such as ".isra.0". The caller frees it. */
char *matching_plain_name(const char *name);

/* The same for a native function, and the whole name of a language's. The caller frees it. */
char *matching_name_of(const struct profile *profile, uint32_t function);

/* Adds the names that source files in different folders of the profile share, as index.js may. */
void matching_find_common_files(const struct profile *profile, struct intern_pool *common);

/* Its file's name; for a common one, with the last part of its folder. The caller frees it. */
char *matching_binary_name(const struct profile *profile, uint32_t binary,
			   const struct intern_pool *common);
