/* Frees the stacks that nothing refers to any more. */
#pragma once

#include "profile/history/draft.h"

/*
 * Gives the draft's parts the stacks that are in use, with their nodes, and renumbers all that
 * refers to them. `nodes` has those of the draft's `stacks`. It makes the profile's index anew.
 */
void stack_sweep(struct draft *draft, const struct call_node *nodes);
