#include "config/settings.h"

const char *sampler_id_name(enum sampler_id id)
{
	static const char *const names[SAMPLER_COUNT] = { "gpp", "gfc", "itt", "mem", "pri",
							  "irq", "swi", "pec", "l2i", "bup",
							  "pwr", "gpu", "nos", "wait" };

	return names[id];
}
