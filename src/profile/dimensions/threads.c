/* The dimensions that every profile has: the thread, its process, its name, and its CPU. */
#include "base/machine.h"
#include "profile/dimensions/dimension.h"

static uint64_t thread_key(const struct profile *profile, uint32_t context)
{
	return profile_context(profile, context).thread;
}

/* For any key whose lower half is a thread's id. */
static const char *thread_row_name(const struct profile *profile, uint64_t key)
{
	return profile_thread_name(profile, (uint32_t)key);
}

static struct dimension_labels thread_labels(const struct profile *profile, uint32_t thread)
{
	const struct thread_record *record = profile_thread(profile, thread);

	return (struct dimension_labels){ profile_string(profile, record->name), "tid",
					  record->tid };
}

const struct dimension thread_dimension = {
	.name = "thread",
	.title = "Threads",
	.key = thread_key,
	.row_name = thread_row_name,
	.labels = thread_labels,
};

static uint64_t process_key(const struct profile *profile, uint32_t context)
{
	return profile_thread_of(profile, context)->process;
}

static const char *process_row_name(const struct profile *profile, uint64_t key)
{
	return profile_process_name(profile, key);
}

static struct dimension_labels process_labels(const struct profile *profile, uint32_t thread)
{
	const struct process_record *record =
		profile_process(profile, profile_thread(profile, thread)->process);

	return (struct dimension_labels){ profile_string(profile, record->name), "pid",
					  record->pid };
}

const struct dimension process_dimension = {
	.name = "process",
	.title = "Threads by process",
	.key = process_key,
	.row_name = process_row_name,
	.labels = process_labels,
};

static uint64_t name_key(const struct profile *profile, uint32_t context)
{
	return profile_text_id(profile, profile_thread_of(profile, context)->name);
}

static const char *name_row_name(const struct profile *profile, uint64_t key)
{
	const char *name = profile_text(profile, key);

	return *name ? name : "[unnamed]";
}

const struct dimension name_dimension = {
	.name = "name",
	.title = "Threads by name",
	.key = name_key,
	.row_name = name_row_name,
};

static uint64_t cpu_key(const struct profile *profile, uint32_t context)
{
	struct context_record where = profile_context(profile, context);

	return map64_pair(where.cpu, where.thread);
}

static void cpu_cells(UNUSED const struct profile *profile, uint64_t key,
		      UNUSED struct table *table, struct cell *cells)
{
	uint32_t cpu = key >> 32;

	if (cpu != CPU_NOT_RECORDED)
		cells[0] = cell_integer(cpu);
}

const struct dimension cpu_dimension = {
	.name = "cpu",
	.title = "Threads by CPU",
	.splits_threads = true,
	.key = cpu_key,
	.row_name = thread_row_name,
	.columns = { { "cpu", "CPU", COLUMN_ID } },
	.fill_cells = cpu_cells,
};
