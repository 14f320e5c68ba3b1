/*
 * The sleeps that the kernel resumes after a stop by having the thread call restart_syscall. Where
 * a sandbox may forbid that call, the sleep is made again instead, and keeps its deadline.
 */
#pragma once

#include "sampling/sources/ptrace/capture.h"

bool sleep_uses_restart_call(const struct call *call);

/* Whether the kernel is about to resume the call in that way. */
bool sleep_awaits_restart_call(const struct call *call);

/* Sets the timeout, if making the call again would start it anew. False if that is unknown. */
bool sleep_find_timeout(struct task_id thread, const struct call *call, uint64_t *timeout);
