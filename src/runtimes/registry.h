/* Attaches runtimes to the processes that have them, and passes each sample's frames to them. */
#pragma once

#include "runtimes/runtime.h"

/* Set `host` in a zeroed one. */
struct runtimes {
	struct runtime_host host;
	VECTOR(void *) shared; /* by row of the registry */
	VECTOR(struct runtime_instance *) instances;
};

/* Off, the languages' runtimes are detached, so that nothing more is read for them. */
void runtimes_read_languages(struct runtimes *runtimes, bool on);

/* The process has mapped the binary. */
void runtimes_notice(struct runtimes *runtimes, struct runtime_process *process,
		     struct binary *binary);

/* Offers all its mappings, unless that was done: no event tells of those that it has inherited. */
void runtimes_examine(struct runtimes *runtimes, struct runtime_process *process);

/* Call it before each sample is unwound. Returns the unwinder's `generated`, which may be NULL. */
struct generated_code *runtimes_begin_sample(struct runtimes *runtimes,
					     struct runtime_process *process,
					     const struct runtime_sample *sample);

/* Call it once the sample is unwound, with TRUNCATED_FRAME in `frames` if that was cut short. */
void runtimes_begin_stack(const struct runtime_process *process, id_vector *frames);

/* Returns whether a runtime has appended frames of its own in the place of the native one. */
static inline bool runtimes_translate(const struct runtime_process *process,
				      const struct stack_frame *native, id_vector *frames)
{
	for (struct runtime_instance *at = process->instances; at; at = at->next)
		if (at->runtime->frame_kinds & native->kind &&
		    runtime_is_enabled(at->runtime, at->host) &&
		    at->runtime->translate(at, native, frames))
			return true;
	return false;
}

/* Records names that have come late. Pass `last` where a recording ends. */
void runtimes_catch_up(struct runtimes *runtimes, bool last);

/* Takes the last names from a process that has ended. Call it before the process is freed. */
void runtimes_detach(struct runtimes *runtimes, struct runtime_process *process);

/* Adds what the runtimes have to say at the end of an import. */
void runtimes_explain(const struct runtimes *runtimes, text_list *warnings);

void runtimes_free(struct runtimes *runtimes);
