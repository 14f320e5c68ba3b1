#include "config/settings.h"

#include "base/text.h"

const char *sampler_id_name(enum sampler_id id)
{
	static const char *const names[SAMPLER_COUNT] = { "gpp", "gfc", "itt", "mem", "pri",
							  "irq", "swi", "pec", "l2i", "bup",
							  "pwr", "gpu", "nos" };

	return names[id];
}

void settings_set_defaults(struct settings *settings)
{
	*settings = (struct settings){
		.general = { .file_prefix = "pitop_#", .record_arguments = true },
		.samplers = { [SAMPLER_GPP] = { .enabled = true, .period_ms = 1 },
			      [SAMPLER_GFC] = { .enabled = true } },
		.gfc.stack_copy_kb = 32,
	};
}
