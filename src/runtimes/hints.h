/* Tells the user, once, of a runtime whose functions pitop cannot name, and of what would work. */
#pragma once

#include "runtimes/runtime.h"

/*
 * `problem` follows the pid, as in "pid 7: pitop cannot read Python 3.8; it reads 3.9 to 3.14". Say
 * it when a sample of the process comes, not at `attach`, and leave the native frames as they are.
 * Saying the same again is cheap.
 */
void runtime_hint(struct runtime_instance *self, const char *problem);

/* The hint no longer applies. */
void runtime_withdraw_hint(struct runtime_instance *self);
