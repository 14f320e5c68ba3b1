#pragma once

#include "base/table.h"

/*
 * In a table of threads, where processes share a name and differ in their command lines, shows
 * those in place of the name: "postgres: checkpointer", "python3 worker.py".
 */
void titles_tell_apart(struct table *threads);
