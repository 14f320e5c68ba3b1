/* What a stop does to each system call, and what it takes to make up for that. */
#pragma once

#include "sampling/sources/ptrace/capture.h"
#include "sampling/sources/ptrace/tracing/call_numbers.h"

/* Whether the result is one of those with which the kernel has a call made again by itself. */
bool call_is_restarting(int64_t result);

/* Whether it may simply be made again after EINTR. */
bool call_can_be_repeated(const struct call *call);

/* Whether its result says that it was interrupted, and the kernel will not make that good. */
bool call_must_be_repeated(const struct call *call);

bool call_closes(const struct call *call, int fd);

/* Sets the timeout, if the call has one. Returns false if that cannot be found out. */
bool call_find_timeout(struct task_id thread, const struct call *call, uint64_t *timeout);
int64_t call_timeout_result(const struct call *call);

/*
 * Whether a thread that is blocked in it can be stopped with no effect to speak of. A timeout may
 * end late by the `doubt` about when the call began.
 */
bool call_survives_stop(struct task_id thread, const struct call *call, uint64_t doubt);

/* Whether its result shows that it was asleep a moment ago. */
bool call_has_slept(const struct call *call);

/* Whether it makes the scheduler look for a thread that should run instead. */
bool call_invites_switch(const struct call *call);
