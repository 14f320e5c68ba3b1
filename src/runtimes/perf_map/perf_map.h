/* Names generated code from the /tmp/perf-PID.map that many JIT compilers can write. */
#pragma once

#include "runtimes/runtime.h"

extern const struct runtime live_perf_map_runtime, recorded_perf_map_runtime;

/* Any process with code in anonymous memory may have a map. */
static inline bool perf_map_recognises(struct binary *binary)
{
	return binary->anonymous;
}
