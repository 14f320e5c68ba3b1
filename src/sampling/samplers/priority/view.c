/* Each thread's policy and priority, as they last were in the interval. */
#include <inttypes.h>

#include "profile/tracks/task_rows.h"

enum {
	NICE,
	POLICY,
	REALTIME_PRIORITY
};

static const struct column columns[] = {
	{ "thread", "Thread", COLUMN_TEXT },   { "tid", "TID", COLUMN_ID },
	{ "pid", "PID", COLUMN_ID },	       { "policy", "Policy", COLUMN_TEXT },
	{ "nice", "Nice", COLUMN_ID },	       { "rt_priority", "RT Priority", COLUMN_ID },
	{ "nice_min", "Min Nice", COLUMN_ID }, { "nice_max", "Max Nice", COLUMN_ID },
};

static struct cell policy_cell(struct table *table, int64_t policy)
{
	/* By the kernel's numbers. */
	static const char *const names[] = { "other", "fifo", "rr",	  "batch",
					     NULL,    "idle", "deadline", "ext" };

	if ((uint64_t)policy < ARRAY_SIZE(names) && names[policy])
		return cell_text(names[policy]);
	return table_text(table, "policy %" PRId64, policy);
}

static struct table make(const struct selection *selection, const struct filter *filter)
{
	static const char *const names[] = { "nice", "policy", "realtime_priority", NULL };
	AUTO_TASK_ROWS struct task_rows rows = task_rows_make(selection, filter, "pri", names);
	struct table table = TABLE_OF(columns);

	task_rows_keep_latest(&rows);
	vector_for_each(row, &rows.rows) {
		struct levels nice = task_row_levels(&rows, row, NICE);
		int64_t realtime_priority = task_row_levels(&rows, row, REALTIME_PRIORITY).last;
		struct cell *cells = task_row_add(&rows, row, &table);

		*cells++ = policy_cell(&table, task_row_levels(&rows, row, POLICY).last);
		*cells++ = cell_integer(nice.last);
		*cells++ = realtime_priority ? cell_integer(realtime_priority) : cell_empty();
		*cells++ = cell_integer(nice.min);
		*cells++ = cell_integer(nice.max);
	}
	/* The most favoured first. */
	table_sort(&table, table_find_column(&table, "tid"), false);
	table_sort(&table, table_find_column(&table, "nice"), false);
	table_sort(&table, table_find_column(&table, "rt_priority"), true);
	return table;
}

const struct track_view priorities_view = {
	.name = "priorities",
	.about = "each thread's scheduling policy and priority",
	.make = make,
	.graphs = { { "Threads with a priority set", "unusual", .short_title = "Priority",
		      .counted = "threads" } },
};
