/* Gathers the tracks that a sampler has for each process or thread, for the rows of a view. */
#pragma once

#include "profile/tracks/readings.h"
#include "profile/tracks/track_view.h"

#define TASK_ROW_TRACKS 7

/* One task under one name: its tracks agree in the labels pid, tid, started, name and device. */
struct task_row {
	const struct track *labels;		     /* any one of its tracks */
	const struct track *tracks[TASK_ROW_TRACKS]; /* in the order of the names; may be NULL */
};

struct task_rows {
	const struct profile *profile;
	struct interval interval;
	span_vector on;
	VECTOR(struct task_row) rows;
};

/* Leaves out the tasks that the filter's threads rule out. The names end with NULL. */
struct task_rows task_rows_make(const struct selection *selection, const struct filter *filter,
				const char *sampler, const char *const *names);

/*
 * Keeps a row for each thread whose first track has a reading in the interval: the row of its
 * latest name.
 */
void task_rows_keep_latest(struct task_rows *rows);

/* With a count of 0 if the row has no such track. */
struct levels task_row_levels(const struct task_rows *rows, const struct task_row *row,
			      size_t track);

/* Adds a row to the table, and fills its first cells: the name, the tid if any, and the pid. */
struct cell *task_row_add(const struct task_rows *rows, const struct task_row *row,
			  struct table *table);

void task_rows_free(struct task_rows *rows);

#define AUTO_TASK_ROWS CLEANUP(task_rows_free)

/* The filter's threads and their processes, and whether a track's labels name one of them. */
struct map64 task_rows_picks(const struct profile *profile, const struct filter *filter);
bool task_rows_is_picked(const struct map64 *picks, const struct track *track);
