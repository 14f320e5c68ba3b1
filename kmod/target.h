/* SPDX-License-Identifier: GPL-2.0 */
/* A request's target, checked and copied into the kernel. It is needed only during a start. */
#ifndef PITOP_TARGET_H
#define PITOP_TARGET_H

#include <linux/sched.h>

#include "source.h"

struct pitop_selection {
	u32 kind;
	u32 id_count;
	u32 *ids; /* as in struct pitop_target; CPUs are known to be possible ones */
	struct pid_namespace *namespace;
};

/* Free the selection only if this succeeds. */
int pitop_selection_init(struct pitop_selection *selection, const struct pitop_target *target,
			 struct pid_namespace *namespace);
void pitop_selection_free(struct pitop_selection *selection);

/*
 * Makes a thread, and so all that it starts from now on, part of what is watched. May sleep.
 * Returns 0, -EEXIST if it is so already, -ESRCH if it is ending, or another error.
 */
typedef int pitop_attach_function(struct task_struct *thread, void *context);

/* Attaches every thread of the processes, and looks again for those that started meanwhile. */
int pitop_selection_attach(const struct pitop_selection *selection, pitop_attach_function *attach,
			   void *context);

#endif
