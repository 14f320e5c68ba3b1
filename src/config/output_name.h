/* The names of recordings that the user did not name. */
#pragma once

#include "base/error.h"
#include "config/settings.h"

#define OUTPUT_EXTENSION ".pitop"

/* Makes the folder, and gives what stands around a path's number. The caller frees both. */
struct error *output_prepare_names(const struct general_settings *general, const char *extension,
				   char **before, char **after);

/*
 * Creates, for its owner only, the file that save_file_location and file_prefix name with the
 * lowest unused number, and the folder if it is missing. Two programs that do this at once get
 * different files. The caller closes `fd`, which is open for writing, and frees `path`. The
 * extension has its dot.
 */
struct error *output_create_numbered(const struct general_settings *general, const char *extension,
				     int *fd, char **path);
