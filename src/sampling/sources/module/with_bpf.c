/*
 * Leaves to BPF the samples that it takes better. The module's timers for a command or a process
 * are each thread's own, and so miss short threads, and its records hold at most 63 kB of a stack.
 */
#include "sampling/sources/bpf/samples.h"
#include "sampling/sources/module/module.h"
#include "sampling/sources/perf/decode.h"
#include "sampling/sources/perf/idle_work.h"

static bool gains_from_bpf(const struct target *target, const struct sample_request *request)
{
	/* Only the module reads the id of the native OS's task. */
	if (request->task_address || !bpf_samples_suit(target, request))
		return false;
	return request->stack_may_grow ||
	       (request->counts_cpu_time && target->kind != TARGET_SYSTEM);
}

static struct error *open_with_bpf(const struct target *target, struct sample_request request,
				   struct source **source)
{
	TRY(bpf_samples_open(target, &request, source));
	if (target->kind != TARGET_SYSTEM || !request.trigger.exclude_idle)
		return NULL;
	/* A clock that leaves out idle CPUs also misses the interrupts that they serve. */
	request.trigger.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_REGS_USER;
	request.trigger.sample_regs_user = perf_decode_register_mask(request.stack_bytes);
	return idle_work_add(&request, source);
}

struct error *module_or_bpf_samples_open(const struct target *target,
					 const struct sample_request *request,
					 struct source **source)
{
	if (gains_from_bpf(target, request)) {
		/* `pitop doctor` tells why BPF is refused. */
		AUTO_ERROR struct error *refusal = open_with_bpf(target, *request, source);

		if (!refusal)
			return NULL;
	}
	return module_samples_open(target, request, source);
}
