/* Which samples belong to the native OS: the session marks them, and its sampler counts them. */
#pragma once

#include "config/settings.h"
#include "sampling/event.h"

/* Time in the kernel goes by the user code that entered it. */
static inline bool native_os_contains(const struct settings *settings,
				      const struct sample_event *sample)
{
	uint64_t address = sample->registers.value[REGISTER_PC];

	return sample->user != USER_NONE && address >= settings->nos.address_space_start &&
	       address <= settings->nos.address_space_end;
}
