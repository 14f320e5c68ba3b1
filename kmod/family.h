/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A target's processes and all their descendants, for a trigger that runs on the CPUs and so meets
 * every task. There is a bit for each process number, which is written at every fork: a number that
 * is used again inherits nothing.
 */
#ifndef PITOP_FAMILY_H
#define PITOP_FAMILY_H

#include "source.h"

struct pitop_family;

/*
 * Children that the processes have forked since the time `since` belong to it too. Returns an
 * ERR_PTR() on failure.
 */
struct pitop_family *pitop_family_create(const struct pitop_target *target,
					 struct pid_namespace *namespace, u64 since);
void pitop_family_destroy(struct pitop_family *family);

/* Safe in an NMI. */
bool pitop_family_has_current(const struct pitop_family *family);

#endif
