/* Tells the user how to get names from a well-known JIT compiler that has written no map. */
#pragma once

#include "base/text.h"
#include "collect/tasks.h"

enum jit_runtime {
	JIT_NODE,
	JIT_JAVA,
	JIT_RUNTIME_COUNT,
	JIT_OTHER = JIT_RUNTIME_COUNT,
};

/* A zeroed one has nothing to say. The recording keeps the advice as the fact "jit_names". */
struct jit_advice {
	uint32_t mapless[JIT_RUNTIME_COUNT]; /* processes */
	bool was_told[JIT_RUNTIME_COUNT];
	text_list news; /* for the session to pass on */
};

/* Code of the process was sampled, and there is no map. Returns what kind of process it is. */
enum jit_runtime jit_advice_add(struct jit_advice *advice, struct recorder *recorder,
				const struct process *process);

/* Such a process has written its map after all. */
void jit_advice_withdraw(struct jit_advice *advice, struct recorder *recorder,
			 enum jit_runtime runtime);
