/*
 * The samplers, in the order in which users see them. A row has a sampler's constant, the id that
 * users write, and the name of its descriptor in sampling/samplers/.
 */
#pragma once

// clang-format off
#define FOR_EACH_SAMPLER(ROW) \
	ROW(SAMPLER_GPP, "gpp", cpu_load_sampler) \
	ROW(SAMPLER_GFC, "gfc", function_call_sampler) \
	ROW(SAMPLER_ITT, "itt", dynamic_binary_sampler) \
	ROW(SAMPLER_MEM, "mem", memory_sampler) \
	ROW(SAMPLER_PRI, "pri", priority_sampler) \
	ROW(SAMPLER_IRQ, "irq", interrupt_sampler) \
	ROW(SAMPLER_SWI, "swi", software_interrupt_sampler) \
	ROW(SAMPLER_PEC, "pec", performance_counter_sampler) \
	ROW(SAMPLER_L2I, "l2i", l2_interconnect_sampler) \
	ROW(SAMPLER_BUP, "bup", input_sampler) \
	ROW(SAMPLER_PWR, "pwr", power_sampler) \
	ROW(SAMPLER_GPU, "gpu", gpu_sampler) \
	ROW(SAMPLER_NOS, "nos", native_os_sampler) \
	ROW(SAMPLER_WAIT, "wait", wait_sampler)

enum sampler_id {
#define CONSTANT(constant, id, descriptor) constant,
	FOR_EACH_SAMPLER(CONSTANT)
#undef CONSTANT
	SAMPLER_COUNT,
};
// clang-format on
