/*
 * Tells the user of a runtime whose functions pitop cannot name, and of what would work. The user
 * hears of each problem once, with the first process that has it. The recording keeps those that
 * still apply as the fact "jit_names".
 */
#pragma once

#include "runtimes/runtime.h"

/*
 * `problem` follows the pid, as in "pid 7: pitop cannot read Python 3.8; it reads 3.9 to 3.14", and
 * the word PID in it stands for that number. Say it with each sample of the process, which is
 * cheap, and leave the native frames as they are. An instance has one hint: its first.
 */
void runtime_hint(struct runtime_instance *self, const char *problem);

/* Whether runtime_hint() would add nothing, so that its text need not be made. */
static inline bool runtime_has_hint(const struct runtime_instance *self)
{
	return self->process->has_perf_map ||
	       recorder_cached(self->host->recorder, self->hint) != NO_ID;
}

/* The hint no longer applies. */
void runtime_withdraw_hint(struct runtime_instance *self);

/* The process names its code in a perf map, so it needs none of its runtimes' hints. */
void runtime_silence_hints(struct runtime_process *process);
