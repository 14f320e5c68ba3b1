/* Well-known runtimes that pitop does not read. All that it does for them is to give a hint. */
#pragma once

#include "runtimes/runtime.h"

extern const struct runtime unread_runtime;
