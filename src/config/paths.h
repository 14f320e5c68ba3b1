/* The user's folders. Callers free the paths that they get. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* The home folder in the user database, whatever HOME says; or NULL. */
char *paths_account_home(void);

/* The path with a leading ~ replaced by the home folder, if the user has one. */
char *paths_expand_home(const char *path);

/* What comes before the last slash, or "." if there is none. */
char *paths_folder_of(const char *path);

/* Makes a folder and those above it, unless they exist. */
struct error *paths_make_folders(const char *folder, mode_t mode);
