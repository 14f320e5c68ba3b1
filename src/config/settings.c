#include "config/settings.h"

#define NAME(constant, id, descriptor) [constant] = (id),

const char *sampler_id_name(enum sampler_id id)
{
	static const char *const names[SAMPLER_COUNT] = { FOR_EACH_SAMPLER(NAME) };

	return names[id];
}
