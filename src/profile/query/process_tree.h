/*
 * The tree of processes. A row is one process from its fork to its exit, under the name of the last
 * program that it ran, so it can stand for several process records.
 */
#pragma once

#include "profile/query/selection.h"

/*
 * The processes that lived in the interval, each after its parent. A filter leaves those that have
 * a sample which passes it. A row's key is its first process record.
 */
struct table process_tree_table(const struct selection *selection, const struct filter *filter,
				bool indents);

/* Adds all the process records that a row stands for. */
void process_tree_members(const struct profile *profile, uint64_t key, key_vector *records);

/* Why the profile has no parents and times, or NULL if it has them. */
const char *process_tree_why_flat(const struct profile *profile);
