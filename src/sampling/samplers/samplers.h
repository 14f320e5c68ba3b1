/* The descriptor of each sampler. */
#pragma once

#include "sampling/sampler.h"

extern const struct sampler_type cpu_load_sampler;
extern const struct sampler_type function_call_sampler;
extern const struct sampler_type dynamic_binary_sampler;
extern const struct sampler_type memory_sampler;
extern const struct sampler_type priority_sampler;
extern const struct sampler_type interrupt_sampler;
extern const struct sampler_type software_interrupt_sampler;
extern const struct sampler_type performance_counter_sampler;
extern const struct sampler_type l2_interconnect_sampler;
extern const struct sampler_type input_sampler;
extern const struct sampler_type power_sampler;
extern const struct sampler_type gpu_sampler;
extern const struct sampler_type native_os_sampler;
extern const struct sampler_type wait_sampler;
