/*
 * Frees the stacks that nothing refers to any more. That renumbers the others, so the call tree
 * must be made anew afterwards.
 */
#pragma once

#include "profile/profile.h"

void stack_sweep(struct profile *profile);

/* Also joins equal stacks, such as those that a recorder has forgotten and defined again. */
void stack_sweep_and_join(struct profile *profile);
