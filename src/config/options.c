#include "config/options.h"

#include <strings.h>

#include "base/nearest.h"

#define FIELD(member) offsetof(struct settings, member)

/* Far above any useful period, and below the kernel's limit of 2^63. */
#define LARGEST_EVENT_PERIOD 1000000000000ULL

// clang-format off
#define SWITCHES(section, id, on, collects)                                                       \
	{ section ".enabled", id, SETTING_SWITCH, FIELD(samplers[id].enabled), on, NULL,          \
	  collects },                                                                             \
	{ section ".hidden", id, SETTING_SWITCH, FIELD(samplers[id].hidden), "false", NULL,       \
	  "Leaves the sampler out of the sampler list." }

#define READING_PERIOD(section, id, milliseconds)                                                 \
	{ section ".sampling_period_ms", id, SETTING_NUMBER, FIELD(samplers[id].period_ms),       \
	  milliseconds, "Sampling period", "The time between two readings.", 250, 999999, "ms" }

#define CATALOG(section, id, member)                                                              \
	{ section ".catalog", id, SETTING_CATALOG, FIELD(member), "", "Catalog",                  \
	  "Gives this section's counters more names, and their bare numbers another meaning." }

#define PEC_COUNTER(n, event)                                                                     \
	{ "pec.perfcounter" #n, SAMPLER_PEC, SETTING_TRACE_POINT, FIELD(pec.counters[(n) - 1]),   \
	  event, "Performance counter " #n,                                                       \
	  "What counter " #n " counts. A bare number is an ARM11 event.",                         \
	  .number_catalog = "arm11", .counter = (n) }

#define PEC_PERIOD(n)                                                                             \
	{ "pec.perfcounter" #n "_period", SAMPLER_PEC, SETTING_NUMBER,                            \
	  FIELD(pec.periods[(n) - 1]), "0", "Period of counter " #n,                              \
	  "The events between two samples of counter " #n ", or a prime near it. With 0, pitop chooses.",             \
	  0, LARGEST_EVENT_PERIOD, "events" }

#define L2_COUNTER(n, event)                                                                      \
	{ "l2i.l2perfcounter" #n, SAMPLER_L2I, SETTING_TRACE_POINT,                               \
	  FIELD(l2i.l2_counters[(n) - 1]), event, "L2 counter " #n,                               \
	  "What cache counter " #n " counts. A bare number is an L210 event.",                    \
	  .number_catalog = "l210", .counter = (n) }

#define INTERCONNECT_COUNTER(n)                                                                   \
	{ "l2i.intercperfcounter" #n, SAMPLER_L2I, SETTING_TRACE_POINT,                           \
	  FIELD(l2i.interconnect_counters[(n) - 1]), "", "Interconnect counter " #n,              \
	  "What bus counter " #n " counts. A bare number is an interconnect event.",              \
	  .number_catalog = "interconnect", .counter = (n) }

const struct settings_option settings_options[] = {
	{ "general.version", SAMPLER_NONE, SETTING_TEXT, FIELD(general.version), "2.00.0", NULL,
	  "The version of the file's format. Every version is read the same way." },
	{ "general.output_type", SAMPLER_NONE, SETTING_OUTPUT_TYPE, FIELD(general.output_type),
	  "file_system", "Output type",
	  "Whether a recording goes to a numbered file or streams to the debug port." },
	{ "general.file_prefix", SAMPLER_NONE, SETTING_FILE_NAME, FIELD(general.file_prefix),
	  "pitop_#", "File prefix",
	  "The name of a recording, before .pitop. The lowest free number takes the place of "
	  "the first #, or follows a name that has none." },
	{ "general.save_file_location", SAMPLER_NONE, SETTING_PATH,
	  FIELD(general.save_file_location), "", "Save file location",
	  "The folder for recordings, made when it is needed. Empty is the current folder." },
	{ "general.debug_port", SAMPLER_NONE, SETTING_PATH, FIELD(general.debug_port), "",
	  "Debug port",
	  "The serial port or FIFO that debug_output streams to. Empty is standard output." },
	{ "general.profiling_period", SAMPLER_NONE, SETTING_NUMBER, FIELD(general.profiling_period),
	  "60", "Profiling period", "The length of a timed run.", 1, 31536000, "s" },
	{ "general.record_arguments", SAMPLER_NONE, SETTING_SWITCH, FIELD(general.record_arguments),
	  "true", "Record arguments",
	  "Keeps the arguments of commands in recordings. Values named like secrets are masked." },
	{ "general.history_mb", SAMPLER_NONE, SETTING_NUMBER, FIELD(general.history_mb), "256",
	  "History size",
	  "The memory for a live session's samples. Beyond it, old time gets coarser.",
	  1, 1048576, "MB" },
	{ "general.debug_info", SAMPLER_NONE, SETTING_SWITCH, FIELD(general.debug_info), "true",
	  "Debug information",
	  "Finds lines and inlined functions in DWARF, and asks debuginfod where DEBUGINFOD_URLS "
	  "is set. Off, new code is named by its symbols alone, which costs less." },
	{ "general.source_paths", SAMPLER_NONE, SETTING_TEXT, FIELD(general.source_paths), "",
	  "Source paths",
	  "Where sources and binaries are on this machine, as FROM=TO:FROM=TO. An empty FROM "
	  "stands for relative paths." },

	SWITCHES("gpp", SAMPLER_GPP, "true", "Samples which code runs. It is always on."),
	{ "gpp.sampling_period_ms", SAMPLER_GPP, SETTING_NUMBER,
	  FIELD(samplers[SAMPLER_GPP].period_ms), "1", "Sampling period",
	  "The CPU time between two samples, less up to 4 % to keep out of step with programs.", 1, 10000, "ms" },
	{ "gpp.event", SAMPLER_GPP, SETTING_TRACE_POINT, FIELD(gpp.event), "", "Event",
	  "Samples on this trace point. Empty samples on CPU time. A bare number is an ARM11 "
	  "event.", .number_catalog = "arm11" },
	{ "gpp.event_period", SAMPLER_GPP, SETTING_NUMBER, FIELD(gpp.event_period), "0",
	  "Event period", "The events between two samples, or a prime near it. With 0, pitop chooses.",
	  0, LARGEST_EVENT_PERIOD, "events" },

	SWITCHES("gfc", SAMPLER_GFC, "true", "Follows each sample's stack to find its callers."),
	{ "gfc.stack_copy_kb", SAMPLER_GFC, SETTING_NUMBER, FIELD(gfc.stack_copy_kb), "32",
	  "Stack copy size",
	  "How much of the stack a sample copies. At 32, the copy grows where stacks need more.",
	  1, LARGEST_STACK_COPY_KB, "kB" },

	SWITCHES("itt", SAMPLER_ITT, "true", "Lists binaries as they load, and names JIT code."),

	SWITCHES("mem", SAMPLER_MEM, "true", "Reads the memory use of the system and each process."),
	READING_PERIOD("mem", SAMPLER_MEM, "3000"),

	SWITCHES("pri", SAMPLER_PRI, "true", "Reads each thread's scheduling policy and priority."),
	READING_PERIOD("pri", SAMPLER_PRI, "3000"),

	SWITCHES("irq", SAMPLER_IRQ, "false", "Counts interrupts and softirqs."),
	READING_PERIOD("irq", SAMPLER_IRQ, "250"),

	SWITCHES("swi", SAMPLER_SWI, "false", "Counts and times system calls."),
	READING_PERIOD("swi", SAMPLER_SWI, "250"),

	SWITCHES("pec", SAMPLER_PEC, "false", "Counts two trace points beside the CPU's cycles."),
	PEC_COUNTER(1, "instructions"),
	PEC_COUNTER(2, "cache-misses"),
	PEC_PERIOD(1),
	PEC_PERIOD(2),
	READING_PERIOD("pec", SAMPLER_PEC, "250"),
	CATALOG("pec", SAMPLER_PEC, pec.catalog),

	SWITCHES("l2i", SAMPLER_L2I, "false", "Counts events of the outer cache and the memory bus."),
	L2_COUNTER(1, "LLC-loads"),
	L2_COUNTER(2, "LLC-load-misses"),
	L2_COUNTER(3, "LLC-stores"),
	L2_COUNTER(4, "LLC-store-misses"),
	INTERCONNECT_COUNTER(1),
	INTERCONNECT_COUNTER(2),
	READING_PERIOD("l2i", SAMPLER_L2I, "250"),
	CATALOG("l2i", SAMPLER_L2I, l2i.catalog),

	SWITCHES("bup", SAMPLER_BUP, "true",
		 "Marks the time of each key press, click and touch, but not which key it was."),

	SWITCHES("pwr", SAMPLER_PWR, "true", "Reads the power that the machine draws."),
	READING_PERIOD("pwr", SAMPLER_PWR, "250"),

	SWITCHES("gpu", SAMPLER_GPU, "false", "Reads each process's GPU load and graphics memory."),
	READING_PERIOD("gpu", SAMPLER_GPU, "250"),

	SWITCHES("nos", SAMPLER_NOS, "false", "Splits a program's load by the tasks that it schedules."),
	{ "nos.task_address", SAMPLER_NOS, SETTING_ADDRESS, FIELD(nos.task_address), "0x0",
	  "Task address", "Where the program keeps the 32-bit id of its running task.",
	  0, UINT64_MAX },
	{ "nos.addr_space_start", SAMPLER_NOS, SETTING_ADDRESS, FIELD(nos.address_space_start),
	  "0x0", "Address space start", "The lowest address of the tasks' code.", 0, UINT64_MAX },
	{ "nos.addr_space_end", SAMPLER_NOS, SETTING_ADDRESS, FIELD(nos.address_space_end),
	  "0xFFFFFFFFFFFFFFFF", "Address space end", "The highest address of the tasks' code.",
	  0, UINT64_MAX },

	SWITCHES("wait", SAMPLER_WAIT, "false", "Finds where threads block, and for how long."),
	{ "wait.look_period_ms", SAMPLER_WAIT, SETTING_NUMBER, FIELD(wait.look_period_ms), "10",
	  "Look period",
	  "The time between two looks at each thread, where the scheduler cannot be traced.",
	  1, 10000, "ms" },
};
// clang-format on

const size_t settings_option_count = ARRAY_SIZE(settings_options);

const char *settings_option_name(const struct settings_option *option)
{
	return strchr(option->key, '.') + 1;
}

const struct settings_option *settings_option_lookup(const char *key)
{
	settings_for_each_option(option)
		if (!strcasecmp(option->key, key))
			return option;
	return NULL;
}

/* Keys share long tails, so those that are much further off than the best are no help. */
static char *nearest_keys(const char *key)
{
	struct nearest nearest = { .typed = key };
	const char *dot = strchr(key, '.');
	size_t equally_near = 0;

	settings_for_each_option(option)
		nearest_offer(&nearest, option->key);
	if (!nearest.count && dot) {
		nearest.typed = dot + 1;
		settings_for_each_option(option)
			if (!strncasecmp(option->key, key, dot + 1 - key))
				nearest_offer(&nearest, option->key);
	}
	if (!nearest.count)
		settings_for_each_option(option)
			nearest_offer(&nearest, option->key);
	while (equally_near < nearest.count &&
	       nearest.best[equally_near].distance == nearest.best[0].distance)
		equally_near++;
	return nearest_list(&nearest, equally_near);
}

struct error *settings_option_find(const char *key, const struct settings_option **option)
{
	*option = settings_option_lookup(key);
	if (*option)
		return NULL;
	AUTO_FREE char *shown = text_make_safe(text_format("%.80s", key));
	AUTO_FREE char *nearest = nearest_keys(key);

	if (nearest)
		return error_new("unknown setting '%s'; did you mean %s?", shown, nearest);
	return error_new("unknown setting '%s'; `pitop config list` shows them all", shown);
}
