/* Each process on each GPU. */
#include "base/clock.h"
#include "profile/tracks/task_rows.h"

#define PERCENT_PER_RATE (100.0 / NS_PER_SECOND)

enum {
	BUSY,
	MEMORY
};

static const struct column columns[] = {
	{ "process", "Process", COLUMN_TEXT },	 { "pid", "PID", COLUMN_ID },
	{ "busy_pct", "Busy%", COLUMN_PERCENT }, { "memory_kb", "Memory kB", COLUMN_COUNT },
	{ "busy_ms", "Busy ms", COLUMN_REAL },	 { "device", "Device", COLUMN_TEXT },
};

static struct table make(const struct selection *selection, const struct filter *filter)
{
	static const char *const names[] = { "busy", "memory", NULL };
	AUTO_TASK_ROWS struct task_rows rows = task_rows_make(selection, filter, "gpu", names);
	struct table table = TABLE_OF(columns);

	vector_for_each(row, &rows.rows) {
		struct levels memory = task_row_levels(&rows, row, MEMORY);
		struct amounts busy = { 0 };

		if (row->tracks[BUSY])
			busy = track_amounts(row->tracks[BUSY], rows.interval);
		if (!busy.covered && !memory.count)
			continue;
		struct cell *cells = task_row_add(&rows, row, &table);

		*cells++ =
			busy.covered ? cell_real(busy.mean_rate * PERCENT_PER_RATE) : cell_empty();
		*cells++ = memory.count ? cell_integer(memory.max) : cell_empty();
		*cells++ = busy.covered ? cell_real((double)busy.sum / NS_PER_MS) : cell_empty();
		*cells++ = cell_text(track_label(row->labels, "device"));
	}
	table_sort(&table, table_find_column(&table, "memory_kb"), true);
	table_sort(&table, table_find_column(&table, "busy_pct"), true);
	return table;
}

const struct track_view gpu_view = {
	.name = "gpu",
	.about = "each process's GPU load and graphics memory",
	.make = make,
	.graphs = { { "GPU busy", "busy", "%", PERCENT_PER_RATE },
		    { "GPU memory", "memory", "B", 1024, .short_title = "GPU mem" } },
};
