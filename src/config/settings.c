#include "config/settings.h"

#include "config/options.h"

const char *sampler_id_name(enum sampler_id id)
{
	static const char *const names[SAMPLER_COUNT] = { "gpp", "gfc", "itt", "mem", "pri",
							  "irq", "swi", "pec", "l2i", "bup",
							  "pwr", "gpu", "nos", "wait" };

	return names[id];
}

void settings_set_defaults(struct settings *settings)
{
	memset(settings, 0, sizeof(*settings));
	settings_for_each_option(option)
		error_free(settings_option_parse(option, option->initial, settings, NULL));
}
