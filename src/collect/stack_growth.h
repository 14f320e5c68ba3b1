/* Reopens a source of samples with the largest copy of the stack, where the first was too short. */
#pragma once

#include "collect/hosted_sampler.h"

/* For each source of the sampler that may grow, and whose measure is one of these. */
void stack_growth_apply(struct hosted_sampler *hosted, const id_vector *measures);
