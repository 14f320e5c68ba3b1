#include "sampling/samplers/samplers.h"

const struct sampler_type *sampler_type_of(enum sampler_id id)
{
	static const struct sampler_type *const types[SAMPLER_COUNT] = {
		[SAMPLER_GPP] = &cpu_load_sampler,
		[SAMPLER_GFC] = &function_call_sampler,
		[SAMPLER_ITT] = &dynamic_binary_sampler,
		[SAMPLER_MEM] = &memory_sampler,
		[SAMPLER_PRI] = &priority_sampler,
		[SAMPLER_IRQ] = &interrupt_sampler,
		[SAMPLER_SWI] = &software_interrupt_sampler,
		[SAMPLER_PEC] = &performance_counter_sampler,
		[SAMPLER_L2I] = &l2_interconnect_sampler,
		[SAMPLER_BUP] = &input_sampler,
		[SAMPLER_PWR] = &power_sampler,
		[SAMPLER_GPU] = &gpu_sampler,
		[SAMPLER_NOS] = &native_os_sampler,
		[SAMPLER_WAIT] = &wait_sampler,
	};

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
