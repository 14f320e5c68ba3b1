/*
 * PTRACE_SEIZE waits for an exec that is under way, and an exec waits until the process's other
 * threads have been reaped. If one of those is traced, only the tracing process can reap it, so
 * both would wait for ever.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Attaches as PTRACE_SEIZE does, but gives up with ESRCH if it has to wait. */
bool seize_unless_busy(uint32_t tid, unsigned long options);
