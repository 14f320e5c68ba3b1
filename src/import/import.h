/* Makes a profile of a perf.data file, with the collector that live sampling uses. */
#pragma once

#include "import/file_input.h"
#include "profile/records.h"

struct import_plan {
	struct file_input *input;
	struct error *(*accept)(struct import_plan *self, const struct batch *batch);
	text_list *warnings; /* what was damaged, and which names are lacking */
};

/* Whether the input is one that perf wrote. */
bool import_is_needed(const struct file_input *input);

struct error *import_read(struct import_plan *plan);

/* The error for a folder that was given as a file. */
struct error *import_refuse_folder(const char *path);
