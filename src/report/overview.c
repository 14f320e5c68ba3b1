#include "report/overview.h"

#include "base/clock.h"
#include "profile/query/load.h"
#include "report/writer.h"

#define MOST_ROWS 25

void overview_write(const struct scope *scope, FILE *out)
{
	const struct selection *selection = &scope->selection;

	fprintf(out, "%s: %s in %.2f s\n", profile_fact(selection->profile, FACT_TARGET),
		text_counted(selection->all.samples, selection->is_wait ? "wait" : "sample").text,
		clock_seconds(interval_length(selection->interval)));
	for (int axis = 0; axis < AXIS_COUNT; axis++) {
		struct load load = load_make(selection, &scope->filter, axis, 0);
		size_t rows = load.table.rows.count;

		fprintf(out, "\n%s", axis_titles[axis]);
		if (rows > MOST_ROWS)
			fprintf(out, " (the first %d of %zu)", MOST_ROWS, rows);
		fputc('\n', out);
		load.table.rows.count = MIN(rows, MOST_ROWS);
		table_write(&load.table, FORMAT_TABLE, out);
		load_free(&load);
	}
}
