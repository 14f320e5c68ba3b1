/* Why the kernel refused to sample, in a user's words and with the command that fixes it. */
#pragma once

#include "base/error.h"
#include "sampling/target.h"

/* For an error of perf_event_open. `pid` is the process that it was for, or 0. */
struct error *perf_refusal(int code, const struct target *target, uint32_t pid);

/* For a ring that could not be mapped. */
struct error *perf_ring_refusal(int code);
