#include "sampling/trace_points/linux_names.h"

#include <strings.h>

#include "sampling/trace_points/pmu.h"

/* PERF_COUNT_SW_CGROUP_SWITCHES, which headers before Linux 5.13 lack. */
#define CGROUP_SWITCHES 11

// clang-format off
#define HARDWARE(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id
#define SOFTWARE(id) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id

#define CACHE_CONFIG(cache, operation, result)                                                    \
	(PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##operation << 8 |                  \
	 PERF_COUNT_HW_CACHE_RESULT_##result << 16)

#define CACHE_PAIR(prefix, cache, operation, one, many, verb, place)                              \
	{ prefix "-" many, NULL, PERF_TYPE_HW_CACHE, CACHE_CONFIG(cache, operation, ACCESS),      \
	  verb " that reached " place },                                                          \
	{ prefix "-" one "-misses", NULL, PERF_TYPE_HW_CACHE, CACHE_CONFIG(cache, operation, MISS), \
	  verb " that missed " place }

#define LOADS(prefix, cache, place) CACHE_PAIR(prefix, cache, READ, "load", "loads", "Reads", place)
#define STORES(prefix, cache, place)                                                              \
	CACHE_PAIR(prefix, cache, WRITE, "store", "stores", "Writes", place)
#define PREFETCHES(prefix, cache, place)                                                          \
	CACHE_PAIR(prefix, cache, PREFETCH, "prefetch", "prefetches", "Prefetches", place)
#define ALL_ACCESSES(prefix, cache, place)                                                        \
	LOADS(prefix, cache, place), STORES(prefix, cache, place), PREFETCHES(prefix, cache, place)

const struct linux_name linux_names[] = {
	{ "cycles", "cpu-cycles", HARDWARE(CPU_CYCLES), "Ticks of the core's clock" },
	{ "instructions", NULL, HARDWARE(INSTRUCTIONS), "Instructions completed" },
	{ "cache-references", NULL, HARDWARE(CACHE_REFERENCES),
	  "Cache lookups, at the last level on most processors" },
	{ "cache-misses", NULL, HARDWARE(CACHE_MISSES),
	  "Cache lookups that failed, at the last level on most processors" },
	{ "branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS),
	  "Branch instructions, taken or not" },
	{ "branch-misses", NULL, HARDWARE(BRANCH_MISSES), "Branches that the predictor got wrong" },
	{ "bus-cycles", NULL, HARDWARE(BUS_CYCLES), "Ticks of the bus's clock" },
	{ "stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND),
	  "Cycles in which the core was starved of instructions" },
	{ "stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND),
	  "Cycles in which instructions waited for data or a free unit" },
	{ "ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES),
	  "Cycles at a fixed rate, whatever the core's frequency" },

	{ "cpu-clock", NULL, SOFTWARE(CPU_CLOCK), "Time by each CPU's timer, in nanoseconds",
	  .counts_time = true },
	{ "task-clock", NULL, SOFTWARE(TASK_CLOCK), "Time that threads ran, in nanoseconds",
	  .counts_time = true },
	{ "page-faults", "faults", SOFTWARE(PAGE_FAULTS), "Touches of pages that were not mapped" },
	{ "minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN), "Page faults served from memory" },
	{ "major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ), "Page faults that waited for storage" },
	{ "context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES), "Times that a thread left its CPU",
	  .kernel_only = true },
	{ "cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS),
	  "Moves of a thread to another CPU", .kernel_only = true },
	{ "cgroup-switches", NULL, PERF_TYPE_SOFTWARE, CGROUP_SWITCHES,
	  "Context switches between control groups", .kernel_only = true },
	{ "alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS),
	  "Unaligned accesses that the kernel had to complete" },
	{ "emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS),
	  "Instructions that the kernel had to emulate" },

	ALL_ACCESSES("L1-dcache", L1D, "the first-level data cache"),
	LOADS("L1-icache", L1I, "the first-level code cache"),
	PREFETCHES("L1-icache", L1I, "the first-level code cache"),
	ALL_ACCESSES("LLC", LL, "the last-level cache"),
	ALL_ACCESSES("dTLB", DTLB, "the data TLB"),
	LOADS("iTLB", ITLB, "the code TLB"),
	LOADS("branch", BPU, "the branch predictor"),
	ALL_ACCESSES("node", NODE, "the local memory node"),
};
// clang-format on

const size_t linux_name_count = ARRAY_SIZE(linux_names);

const struct linux_name *linux_name_find(const char *name)
{
	array_for_each(event, linux_names)
		if (!strcasecmp(event->name, name) ||
		    (event->alias && !strcasecmp(event->alias, name)))
			return event;
	return NULL;
}

void linux_name_resolve(const struct linux_name *event, const char *root, struct trace_point *point)
{
	point->name = text_copy(event->name);
	point->kernel_only = event->kernel_only;
	point->counts_time = event->counts_time;
	if (event->type == PERF_TYPE_SOFTWARE)
		vector_push(&point->encodings,
			    (struct trace_point_encoding){ event->type, event->config });
	else
		pmu_add_core_encodings(root, event->type, event->config, point);
}
