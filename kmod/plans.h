/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The capture plans of a session's processes, by their numbers in the reader's namespace. A forked
 * child gets its parent's, and an exec drops it. The captures are pitop's own, from src/capture/.
 */
#ifndef PITOP_PLANS_H
#define PITOP_PLANS_H

#include <linux/ptrace.h>

#include "source.h"

struct pitop_plans;

/* Returns an ERR_PTR() on failure: ESTALE if the checksum is not that of this module's captures. */
struct pitop_plans *pitop_plans_create(struct pid_namespace *namespace, u64 checksum);
void pitop_plans_destroy(struct pitop_plans *plans);

int pitop_plans_set(struct pitop_plans *plans, const struct pitop_plan *request);

/*
 * Runs the capture of the current task, whose process has that number. Returns the size of the
 * result, or 0 for none. Only for the writer of this CPU's ring, and safe in an NMI.
 */
size_t pitop_plans_follow(struct pitop_plans *plans, u32 pid, struct pt_regs *user,
			  const void **result);

#endif
