/*
 * Closing the last event of a tracepoint waits tens of milliseconds for the kernel to take its
 * probe out. A sampler that stops must not hold the session up for that.
 */
#pragma once

#include "base/common.h"

/* Closes the descriptors that are not -1: of tracepoints on a thread of their own, soon after. */
void perf_close_events(const int *fds, size_t count, uint32_t type);
