/* Meters system calls from a record of each entry and each return. */
#pragma once

#include "sampling/meters.h"

#define CALL_ENTRY_TRACEPOINT "raw_syscalls:sys_enter"

/* As a back end's open_calls. */
struct error *traced_calls_open(const char *root, const struct target *target,
				struct call_meter **meter);
