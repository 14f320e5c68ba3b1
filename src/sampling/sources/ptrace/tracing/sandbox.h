/* What a thread's seccomp filters mean for the calls that it is made to issue. */
#pragma once

#include "sampling/target.h"

/*
 * Whether it has a filter beyond those of the tracing process, such as a container's that both
 * share. That may kill it for any call, or any flag, that the program itself does not use.
 */
bool sandbox_confines(struct task_id thread);

/* Whether this process has the right to read filters, which only root outside a container has. */
bool sandbox_is_readable(void);

/* Whether the stopped thread is known to get away with restart_syscall. */
bool sandbox_allows_restart(struct task_id thread, bool foreign);
