/*
 * Shortens the rare stacks of a measure. [truncated] takes the place of what is left out, so no
 * function gets a sample, a caller or a callee that it did not have. A stack keeps the callers that
 * it shares with enough samples, and its end if that is in a hot function.
 */
#pragma once

#include "profile/history/draft.h"

/* Each level asks four times as many samples of what stays. At level 0 all does. */
#define LAST_LEVEL 24

/* At most, for one stack: its end, and [truncated] before and after that. */
#define STACKS_ADDED_BY_SHORTENING 3

struct stack_folder {
	struct draft *draft;
	size_t count; /* of the draft's stacks, before any was added */
	/* By stack, and by executing function: the first level at which it is rare. 0 if unused. */
	uint8_t *stack_ranks, *function_ranks;
	unsigned int level;
	uint32_t *kept; /* by stack: the longest part of it that is not rare at that level */
};

struct stack_folder stack_folder_make(struct draft *draft, const struct measure *measure,
				      uint64_t cut);

/* How many stacks stay at a level. */
size_t stack_folder_kept(const struct stack_folder *folder, unsigned int level);

/* Also takes back the stacks that were added for the level before. */
void stack_folder_set_level(struct stack_folder *folder, unsigned int level);

/* Makes stack_folder_fold() faster, if it comes a little later. */
static inline void stack_folder_prefetch(const struct stack_folder *folder, uint32_t stack)
{
	memory_prefetch(&folder->kept[stack]);
	memory_prefetch(&folder->draft->stacks.items[stack]);
}

/* The stack that stands for this one, which may be added to the draft. */
uint32_t stack_folder_fold(struct stack_folder *folder, uint32_t id);

void stack_folder_free(struct stack_folder *folder);
