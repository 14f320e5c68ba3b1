/* The task of the native OS that a sample was in, as the nos sampler records it. */
#include "profile/dimensions/dimension.h"

/* The upper half is an enum task_state, and the lower the task. */
static uint64_t task_key(const struct profile *profile, uint32_t context)
{
	struct context_record where = profile_context(profile, context);

	return map64_pair(where.task_state, where.task_state == TASK_KNOWN ? where.task : 0);
}

static const char *row_name(UNUSED const struct profile *profile, uint64_t key)
{
	static const char *const names[TASK_STATE_COUNT] = {
		[TASK_OUTSIDE] = "[outside the native OS]",
		[TASK_UNKNOWN] = "[unknown task]",
		[TASK_KNOWN] = "[native task]",
	};

	return names[key >> 32];
}

static void fill_cells(UNUSED const struct profile *profile, uint64_t key,
		       UNUSED struct table *table, struct cell *cells)
{
	if (key >> 32 == TASK_KNOWN)
		cells[0] = cell_integer((uint32_t)key);
}

static const char *why_absent(const struct profile *profile)
{
	for (uint32_t id = 0; id < profile_context_count(profile); id++)
		if (profile_context(profile, id).task_state != TASK_OUTSIDE)
			return NULL;
	return "no sample is inside a native OS; the nos sampler finds those";
}

const struct dimension native_task_dimension = {
	.name = "task",
	.title = "Threads by native task",
	.splits_threads = true,
	.key = task_key,
	.row_name = row_name,
	.columns = { { "task", "Task", COLUMN_ID } },
	.fill_cells = fill_cells,
	.why_absent = why_absent,
};
