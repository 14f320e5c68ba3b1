/* CPython: its frames are captured at each sample, and named from the process's memory. */
#pragma once

#include "runtimes/runtime.h"

extern const struct runtime python_runtime;
