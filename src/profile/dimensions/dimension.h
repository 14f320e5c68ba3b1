/*
 * A dimension is a way to divide samples by where they ran: by thread, by process, by CPU. Each is
 * one descriptor and one row in dimension.c. From it follow a value of --group with its columns,
 * a filter, a step of the key g, and the labels of a pprof export.
 */
#pragma once

#include "base/table.h"
#include "profile/profile.h"

/* An index into the list of dimensions. The first is the thread, so zero means no grouping. */
typedef unsigned int dimension_id;

#define DIMENSION_THREAD 0
#define DIMENSION_MAX_COLUMNS 2

/* What pprof's labels say of a thread. An empty text and the number 0 are left out. */
struct dimension_labels {
	const char *text;
	const char *number_key;
	uint64_t number;
};

struct dimension {
	const char *name;  /* for --group, and the key of its text label in pprof */
	const char *title; /* of the table on screen */
	/* One thread's samples can fall into several rows, so sums by thread cannot be used. */
	bool splits_threads;
	/* The row that a context's samples belong to. */
	uint64_t (*key)(const struct profile *profile, uint32_t context);
	/* What that row is called. The text lives as long as the profile. */
	const char *(*row_name)(const struct profile *profile, uint64_t key);

	/* The rest is optional. These columns are added to the table of threads. */
	struct column columns[DIMENSION_MAX_COLUMNS];
	void (*fill_cells)(const struct profile *profile, uint64_t key, struct table *table,
			   struct cell *cells);
	/* Why the profile knows nothing of this dimension, or NULL if it does. */
	const char *(*why_absent)(const struct profile *profile);
	/* These two are for dimensions that do not split threads. The first is the filter --NAME.
	 */
	bool (*thread_matches)(const struct profile *profile, uint32_t thread, const char *text);
	struct dimension_labels (*labels)(const struct profile *profile, uint32_t thread);
};

extern const struct dimension thread_dimension, process_dimension, name_dimension, cpu_dimension,
	cgroup_dimension, native_task_dimension;

/* In the order of the key g. NULL after the last. */
const struct dimension *dimension_at(dimension_id id);

/* NO_ID if no dimension has that name. */
dimension_id dimension_find(const char *name);

/* "thread, process or name". The caller frees it. */
char *dimension_list_names(void);

const char *dimension_why_absent(const struct profile *profile, dimension_id id);

/* The next dimension that the profile knows of; after the last, the thread again. */
dimension_id dimension_next(const struct profile *profile, dimension_id id);
