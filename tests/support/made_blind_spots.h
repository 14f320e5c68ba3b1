/* For made profiles: [unsampled] time, and whether stacks were being taken. */
#pragma once

#include "base/machine.h"
#include "support/made_profile.h"

/* `thread` is an id of the recorder: 0 for the first that was named, and so on. */
void made_profile_unsampled(struct made_profile *made, uint64_t time, uint32_t thread,
			    uint64_t weight);

void made_profile_take_stacks(struct made_profile *made, uint64_t time, bool on);
