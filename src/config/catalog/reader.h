/* Reads OProfile's format into a catalog. For load.c. */
#pragma once

#include "config/catalog/catalog.h"

struct error *catalog_read_builtin(struct catalog *catalog, const struct builtin_catalog *builtin);

/* Reads an events file, the unit_masks in its real folder, and what they include. */
struct error *catalog_read_files(struct catalog *catalog, const char *path, const char *folder);
