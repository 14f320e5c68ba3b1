/* Names the JavaScript of Node.js from V8's own structures. */
#pragma once

#include "runtimes/runtime.h"

extern const struct runtime v8_runtime;
