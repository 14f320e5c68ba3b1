/* Tells the user how to get names from a well-known JIT compiler that has written no map. */
#pragma once

#include "runtimes/runtime.h"

enum jit_compiler {
	JIT_NODE,
	JIT_JAVA,
	JIT_COMPILER_COUNT,
	JIT_OTHER = JIT_COMPILER_COUNT,
};

/* A zeroed one has nothing to say. The recording keeps the advice as the fact "jit_names". */
struct jit_advice {
	uint32_t mapless[JIT_COMPILER_COUNT]; /* processes */
	bool was_told[JIT_COMPILER_COUNT];
};

/* Code of the process was sampled, and there is no map. Returns what kind of process it is. */
enum jit_compiler jit_advice_add(struct jit_advice *advice, struct runtime_host *host,
				 const struct runtime_process *process);

/* Such a process has written its map after all. */
void jit_advice_withdraw(struct jit_advice *advice, struct recorder *recorder,
			 enum jit_compiler compiler);
