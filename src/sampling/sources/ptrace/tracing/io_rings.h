/* The waiting half of io_uring_enter, which a stop can end without a trace in the call's result. */
#pragma once

#include "sampling/sources/ptrace/capture.h"

/* Whether a call that succeeded has got as far as to wait for completions. Costs nothing. */
bool io_ring_has_waited(const struct call *call);

/* Whether such a call is sure to lack what it was waiting for. */
bool io_ring_would_wait_on(struct task_id thread, const struct call *call);

/* Sets the timeout, if the call has one that would start again. False if that is unknown. */
bool io_ring_find_timeout(struct task_id thread, const struct call *call, uint64_t *timeout);
