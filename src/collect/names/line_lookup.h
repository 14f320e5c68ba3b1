/*
 * Finds the lines and the inlined functions of frames on a thread of its own, since the first
 * question to a binary can take seconds. The answers supersede the names that symbols gave.
 */
#pragma once

#include "collect/names/job_thread.h"
#include "profile/recorder.h"
#include "symbols/binary.h"

/* A zeroed one is ready. */
struct line_lookup {
	struct job_thread thread;
	struct lookup_job *gathering;
	struct debug_budget budget;
};

/* Returns false if the binary has no debug information. It is kept in use until the answer. */
bool line_lookup_ask(struct line_lookup *lookup, struct binary *binary, uint64_t address,
		     struct name_record name);

/* Records the answers that come by the deadline, until the batch is full. True if all have. */
bool line_lookup_take(struct line_lookup *lookup, struct recorder *recorder, uint64_t deadline);

/* Drops the questions that are open. It can be used again. */
void line_lookup_free(struct line_lookup *lookup);
