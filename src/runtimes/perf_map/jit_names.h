/* Frames in anonymous memory, named from the map that each process's JIT compiler writes. */
#pragma once

#include "runtimes/perf_map/jit_advice.h"
#include "unwind/generated_code.h"

/* Set the first two members of a zeroed one. */
struct jit_names {
	struct recorder *recorder;
	struct tasks *tasks; /* is told of limits */
	bool enabled;
	uint64_t now; /* the time of the sample at hand */
	struct jit_advice advice;
	VECTOR(struct jit_process *) processes;
	struct map64 by_process;
};

/* The process has mapped anonymous code. This is the moment to reach its /tmp. */
void jit_names_notice(struct jit_names *names, const struct process *process);

/* What the unwinder needs to read the process's generated code, or NULL if it has none. */
struct generated_code *jit_names_code(struct jit_names *names, const struct process *process);

/* The frame for an address in the anonymous binary, under the name that it had at the sample. */
uint32_t jit_names_frame(struct jit_names *names, const struct process *process,
			 const struct binary *anonymous, uint64_t address);

/*
 * Names the frames that were sampled before their entries were written. `last` reads the maps
 * even if they were read a moment ago, because a recording ends here.
 */
void jit_names_catch_up(struct jit_names *names, bool last);

/* Reads the process's map for the last time. Call it before the process is freed. */
void jit_names_forget(struct jit_names *names, const struct process *process);

/* For a new recording. The maps are kept. */
void jit_names_forget_ids(struct jit_names *names);

void jit_names_free(struct jit_names *names);
