/* The descriptor of each sampler. */
#pragma once

#include "sampling/sampler.h"

#define DECLARE(constant, id, descriptor) extern const struct sampler_type descriptor;
FOR_EACH_SAMPLER(DECLARE)
#undef DECLARE
