/* Finds a catalog by its name or path, and reads it. */
#pragma once

#include "config/catalog/catalog.h"

/*
 * Fills a zeroed catalog from a built-in name, an `events` file or the folder that holds one.
 * It needs catalog_free() even after an error.
 */
struct error *catalog_load(struct catalog *catalog, const char *name_or_path);
