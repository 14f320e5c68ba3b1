/* Frees the stacks that nothing refers to any more. */
#pragma once

#include "profile/history/draft.h"

/*
 * Freed blocks and single waits keep their stacks whole. These say about how many of their keys can
 * stay, for at most so many stacks; SIZE_MAX if all can.
 */
size_t stack_sweep_affordable_keys(const struct draft *draft, const struct sample_log *log,
				   size_t most_stacks);
size_t stack_sweep_affordable_waits(const struct draft *draft, size_t most_stacks);

/*
 * Gives the draft's parts the stacks that are in use, with their nodes, and renumbers all that
 * refers to them. `nodes` has those of the draft's `stacks`. It makes the profile's index anew.
 */
void stack_sweep(struct draft *draft, const struct call_node *nodes);
