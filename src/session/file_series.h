/*
 * The files of a rotating recording. Each is named after the local time at which it starts, and is
 * always a new file. Only those that this series has made, that are still as it left them and
 * that nobody is writing are ever removed.
 */
#pragma once

#include <sys/stat.h>

#include "base/vector.h"
#include "session/output_file.h"

struct series_file {
	char *path;
	struct stat status; /* when the next was begun */
};

struct file_series {
	uint64_t period;
	uint64_t keep;	      /* counting the one that is being written; 0 keeps all */
	char *before, *after; /* the time in a name */
	VECTOR(struct series_file)
	files; /* the oldest first; of a series that keeps all, the last */
};

/* The names come from the path: "night.pitop" gives "night-20260131-031200.pitop". */
void file_series_name_after(struct file_series *series, const char *path);

/* The same from the settings, where the time takes the number's place. */
struct error *file_series_name_by_settings(struct file_series *series,
					   const struct general_settings *general);

/* Makes the next file, once the one before has been closed, and removes the oldest. */
struct error *file_series_open_next(struct file_series *series, uint64_t time_of_day,
				    struct output_file *file);

void file_series_free(struct file_series *series);
