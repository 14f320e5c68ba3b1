/* Java on HotSpot: interpreted, compiled and inlined methods, read with no help from the JVM. */
#pragma once

#include "runtimes/runtime.h"

extern const struct runtime jvm_runtime;
