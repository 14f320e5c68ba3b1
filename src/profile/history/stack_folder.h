/*
 * Shortens the rare stacks of a measure. [truncated] takes the place of what is left out, so no
 * function gets a sample, a caller or a callee that it did not have. A stack keeps the callers that
 * it shares with enough samples, and its end if that is in a hot function.
 */
#pragma once

#include "profile/history/draft.h"

struct stack_folder {
	struct draft *draft;
	size_t count;		/* of the draft's stacks, before any was added */
	struct amount all;	/* of the measure's samples */
	uint64_t *totals;	/* by stack, with those of its callees */
	uint64_t *self_weights; /* by function */
	bool *is_wanted;	/* by stack; the caller sets these */
	struct map64 steps;	/* to and from [truncated], by parent and stack_step() */
};

struct stack_folder stack_folder_make(struct draft *draft, const struct measure *measure,
				      uint64_t cut);

/*
 * By wanted stack: the one that stands for it, which may be added to the draft. Each level asks
 * four times as many samples of what stays. The caller frees it.
 */
uint32_t *stack_folder_fold(struct stack_folder *folder, unsigned int level);

void stack_folder_free(struct stack_folder *folder);
