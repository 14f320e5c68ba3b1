#include "sampling/samplers/samplers.h"

#define TYPE(constant, id, descriptor) [constant] = &(descriptor),

const struct sampler_type *sampler_type_of(enum sampler_id id)
{
	static const struct sampler_type *const types[SAMPLER_COUNT] = { FOR_EACH_SAMPLER(TYPE) };

	return types[id];
}

struct sample_content samplers_content(const struct settings *settings,
				       const struct backend *backend)
{
	struct sample_content content = { 0 };

	for (enum sampler_id id = 0; id < SAMPLER_COUNT; id++)
		if (settings->samplers[id].enabled && sampler_type_of(id)->add_content)
			sampler_type_of(id)->add_content(settings, backend, &content);
	return content;
}
