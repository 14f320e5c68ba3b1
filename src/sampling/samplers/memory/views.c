/* The memory sampler's tables: of processes, of the system, and of threads' stacks. */
#include <math.h>

#include "profile/tracks/task_rows.h"

#define BYTES_PER_KB 1024

enum {
	RESIDENT,
	HEAP,
	FILE_BACKED,
	SHARED,
	SWAP,
	PASSED_PEAK,
	FINAL_PEAK
};

static const struct column process_columns[] = {
	{ "process", "Process", COLUMN_TEXT },	   { "pid", "PID", COLUMN_ID },
	{ "rss_max_kb", "Peak kB", COLUMN_COUNT }, { "peak", "Peak Is", COLUMN_TEXT },
	{ "rss_kb", "RSS kB", COLUMN_COUNT },	   { "heap_kb", "Heap kB", COLUMN_COUNT },
	{ "file_kb", "File kB", COLUMN_COUNT },	   { "shared_kb", "Shared kB", COLUMN_COUNT },
	{ "swap_kb", "Swap kB", COLUMN_COUNT },
};

/* 0 if there is none. */
static int64_t largest_event(const struct track *track, struct interval interval)
{
	struct point_range range =
		track ? track_points_in(track, interval) : (struct point_range){ 0 };
	int64_t largest = 0;

	for (const struct track_point *point = range.first; point != range.end; point++)
		largest = MAX(largest, point->value);
	return largest;
}

static struct table make_processes(const struct selection *selection, const struct filter *filter)
{
	static const char *const names[] = { "rss",  "heap",	 "file",	   "shared",
					     "swap", "rss_peak", "rss_final_peak", NULL };
	AUTO_TASK_ROWS struct task_rows rows = task_rows_make(selection, filter, "mem", names);
	struct table table = TABLE_OF(process_columns);

	vector_for_each(row, &rows.rows) {
		struct levels resident = task_row_levels(&rows, row, RESIDENT);
		int64_t peak = largest_event(row->tracks[PASSED_PEAK], rows.interval);

		if (!resident.count && !peak)
			continue;
		struct cell *cells = task_row_add(&rows, row, &table);

		peak = MAX(peak, resident.max);
		*cells++ = cell_integer(peak);
		*cells++ = cell_text(peak == largest_event(row->tracks[FINAL_PEAK], rows.interval) ?
					     "exact" :
					     "at least");
		for (size_t figure = RESIDENT; resident.count && figure <= SWAP; figure++) {
			struct levels levels = task_row_levels(&rows, row, figure);

			*cells++ = levels.count || figure >= SHARED ? cell_integer(levels.last) :
								      cell_empty();
		}
	}
	table_sort(&table, table_find_column(&table, "rss_max_kb"), true);
	return table;
}

const struct track_view memory_view = {
	.name = "memory",
	.about = "each process's memory",
	.make = make_processes,
	.graphs = { { "Resident memory", "rss", "B", BYTES_PER_KB, .short_title = "Resident" } },
};

static const struct column system_columns[] = {
	{ "memory", "Memory", COLUMN_TEXT },	{ "last_kb", "Last kB", COLUMN_COUNT },
	{ "mean_kb", "Mean kB", COLUMN_COUNT }, { "min_kb", "Min kB", COLUMN_COUNT },
	{ "max_kb", "Max kB", COLUMN_COUNT },
};

static struct table make_system(const struct selection *selection,
				UNUSED const struct filter *filter)
{
	const struct profile *profile = selection->profile;
	AUTO_VECTOR span_vector on = sampler_spans(profile, "mem");
	struct table table = TABLE_OF(system_columns);

	profile_for_each_track(track, profile) {
		const char *name = track->description.name;

		if (!text_starts_with(name, "system_") || !track_is(track, "mem", name))
			continue;
		struct levels levels = track_levels(track, &on, selection->interval);

		if (!levels.count)
			continue;
		struct cell *cells = table_add_row(&table, profile_track_id(profile, track));

		*cells++ = cell_text(name + strlen("system_"));
		*cells++ = cell_integer(levels.last);
		*cells++ = cell_integer(llround(levels.mean));
		*cells++ = cell_integer(levels.min);
		*cells++ = cell_integer(levels.max);
	}
	return table;
}

const struct track_view system_memory_view = {
	.name = "system-memory",
	.about = "the system's used and free memory",
	.make = make_system,
	.graphs = { { "System memory used", "system_used", "B", BYTES_PER_KB,
		      .short_title = "System" } },
	.ignores_threads = true,
};

static const struct column stack_columns[] = {
	{ "thread", "Thread", COLUMN_TEXT },
	{ "tid", "TID", COLUMN_ID },
	{ "pid", "PID", COLUMN_ID },
	{ "stack_max_kb", "Most kB", COLUMN_COUNT },
	{ "stack_kb", "Stack kB", COLUMN_COUNT },
};

static struct table make_stacks(const struct selection *selection, const struct filter *filter)
{
	static const char *const names[] = { "stack", NULL };
	AUTO_TASK_ROWS struct task_rows rows = task_rows_make(selection, filter, "mem", names);
	struct table table = TABLE_OF(stack_columns);

	task_rows_keep_latest(&rows);
	vector_for_each(row, &rows.rows) {
		struct levels stack = task_row_levels(&rows, row, 0);
		struct cell *cells = task_row_add(&rows, row, &table);

		*cells++ = cell_integer(stack.max);
		*cells++ = cell_integer(stack.last);
	}
	table_sort(&table, table_find_column(&table, "stack_max_kb"), true);
	return table;
}

const struct track_view stack_memory_view = {
	.name = "stack-memory",
	.about = "the stack that each blocked thread uses",
	.make = make_stacks,
	.graphs = { { "Stacks in use", "stack", "B", BYTES_PER_KB, .short_title = "Stacks" } },
};
