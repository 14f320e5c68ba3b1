/* Frees the stacks that nothing refers to any more, and joins those that are equal. */
#pragma once

#include "profile/profile.h"

/* Renumbers the stacks, so the call tree must be made anew afterwards. */
void stack_sweep(struct profile *profile);
