#include "sampling/sources/perf/backend.h"

#include <unistd.h>

#include "sampling/sources/bpf/samples.h"
#include "sampling/sources/perf/decode.h"
#include "sampling/sources/perf/idle_work.h"
#include "sampling/sources/perf/ladder.h"

#define KB 1024UL

/* A ring holds about this many samples: at 1 ms, a tenth of a second. */
#define SAMPLES_PER_RING 120
#define SAMPLE_WITHOUT_STACK 256
#define ALL_RINGS_BUDGET (256 * KB * KB)

/* An ordinary user's rings are small, and would hold too few whole stacks for a burst. */
#define SHORT_STACK (4 * KB)

static struct error *open_source(const struct target *target, const struct sample_request *request,
				 struct ring_plan plan, struct source **source)
{
	struct record_source *opened;

	TRY(record_source_open(target, request, plan, &opened));
	*source = &opened->source;
	return NULL;
}

struct error *perf_tasks_open(const struct target *target, struct source **source)
{
	struct sample_request request = { .measure = NO_ID };

	request.trigger = (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = true,
		.mmap = true,
		.mmap2 = true,
		.comm = true,
		.comm_exec = true,
		.task = true,
	};
	/* Urgent, so that a binary is opened before its process can end. */
	return open_source(target, &request, (struct ring_plan){ 128 * KB, 16 * KB, true }, source);
}

static size_t power_of_two_above(size_t size)
{
	return 1UL << (64 - __builtin_clzl(size - 1));
}

static struct ring_plan plan_rings(uint32_t stack_bytes, size_t samples)
{
	size_t record = stack_bytes + SAMPLE_WITHOUT_STACK;

	return (struct ring_plan){ power_of_two_above(MAX(samples * record, 64 * KB)),
				   power_of_two_above(MAX(3 * record, 16 * KB)) };
}

static bool fits_budget(struct ring_plan plan, size_t budget)
{
	return plan.size * sysconf(_SC_NPROCESSORS_CONF) <= budget;
}

static struct error *open_steady(const struct target *target, const struct sample_request *request,
				 struct source **source)
{
	struct ring_plan plan = plan_rings(request->stack_bytes, SAMPLES_PER_RING);

	plan.size = MAX(plan.size, 128 * KB);
	for (int i = 0; request->in_bursts && i < 2 && fits_budget(plan, ALL_RINGS_BUDGET / 2); i++)
		plan.size *= 2;
	/* An ordinary user's locked memory must do for other samplers too. */
	if (geteuid() || !fits_budget(plan, ALL_RINGS_BUDGET))
		plan.size /= 2;
	return open_source(target, request, plan, source);
}

/*
 * The second period is for a run of short processes: each counts from 0, so a long period would
 * hit the same few places in all of them. By the fourth, the rings hold a burst of 30,000 events
 * at a period under 0.5 % of that, even if the drain does not run meanwhile. The ladder moves each
 * period out of step with loops.
 */
static struct error *open_ladder(const struct target *target, const struct sample_request *request,
				 struct source **source)
{
	static const struct {
		uint64_t period;
		size_t samples;
	} roomy[LADDER_RUNGS] = { { 1, 120 },
				  { 11, 120 },
				  { 61, 480 },
				  { 251, 240 },
				  { 1999, 60 } },
	  tight[LADDER_RUNGS] = { { 1, 60 }, { 11, 60 }, { 47, 120 }, { 127, 240 }, { 1999, 30 } };
	struct rung_plan plans[LADDER_RUNGS];

	for (size_t i = 0; i < LADDER_RUNGS; i++) {
		__auto_type rung = geteuid() ? tight[i] : roomy[i];
		struct ring_plan rings = plan_rings(request->stack_bytes, rung.samples);

		while (rings.size > rings.least_size && !fits_budget(rings, ALL_RINGS_BUDGET / 4))
			rings.size /= 2;
		plans[i] = (struct rung_plan){ rung.period, rings };
	}
	return ladder_open(target, request, plans, source);
}

/* Returns whether that worked. `pitop doctor` tells why it does not. */
static bool open_in_kernel(const struct target *target, const struct sample_request *request,
			   struct source **source)
{
	if (!bpf_samples_suit(target, request))
		return false;
	AUTO_ERROR struct error *error = bpf_samples_open(target, request, source);

	return !error;
}

/* Says what each sample is to hold. */
static struct sample_request complete_request(const struct target *target,
					      const struct sample_request *asked)
{
	struct sample_request request = *asked;
	struct perf_event_attr *attributes = &request.trigger;
	bool automatic = !attributes->sample_period;

	if (automatic && geteuid())
		request.stack_bytes = MIN(request.stack_bytes, SHORT_STACK);
	/* With a fixed period, asking for the period makes software events sample every time. */
	attributes->sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_REGS_USER |
				  (attributes->freq ? PERF_SAMPLE_PERIOD : 0);
	attributes->sample_regs_user = perf_decode_register_mask(request.stack_bytes);
	/* Only the kernel's stack tells whether a tracepoint or an idle CPU is in an interrupt. */
	if (request.stack_bytes || attributes->type == PERF_TYPE_TRACEPOINT ||
	    (target->kind == TARGET_SYSTEM && !attributes->exclude_idle)) {
		attributes->sample_type |= PERF_SAMPLE_CALLCHAIN;
		attributes->exclude_callchain_user =
			!request.stack_bytes || !MACHINE_WALKS_FRAME_CHAIN;
	}
	if (request.stack_bytes) {
		attributes->sample_type |= PERF_SAMPLE_STACK_USER;
		attributes->sample_stack_user = request.stack_bytes;
	}
	/* Exit records show when a tid may be reused, which finding duplicate samples needs. */
	attributes->task = target->kind != TARGET_SYSTEM && !target->held;
	/*
	 * The kernel then reports the CPU time of each thread that ends, even one with no sample.
	 */
	attributes->inherit_stat = request.counts_cpu_time && target->kind != TARGET_SYSTEM;
	return request;
}

static struct error *add_idle_work(const struct target *target,
				   const struct sample_request *request, struct source **source)
{
	const struct perf_event_attr *attributes = &request->trigger;
	bool sees_kernel = !attributes->exclude_kernel && !(*source)->user_only;
	/* The work of idle CPUs is in no cgroup. */
	return target->kind == TARGET_SYSTEM && !target->cgroup && attributes->exclude_idle &&
			       sees_kernel ?
		       idle_work_add(request, source) :
		       NULL;
}

struct error *perf_samples_open(const struct target *target, const struct sample_request *asked,
				struct source **source)
{
	struct sample_request request = complete_request(target, asked);

	if (!request.trigger.sample_period)
		return open_ladder(target, &request, source);
	if (!open_in_kernel(target, &request, source))
		TRY(open_steady(target, &request, source));
	return add_idle_work(target, &request, source);
}

struct error *perf_capturing_open(const struct target *target, const struct sample_request *asked,
				  struct source **source)
{
	struct sample_request request = complete_request(target, asked);

	if (request.stack_may_grow)
		request.stack_bytes = LARGEST_STACK_COPY_KB * KB;
	TRY(bpf_capturing_open(target, &request, source));
	return add_idle_work(target, &request, source);
}
