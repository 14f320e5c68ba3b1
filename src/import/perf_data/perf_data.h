/*
 * Reads perf's recordings, in the file or the pipe format, as the events that live sampling gives.
 * It knows only the bytes that it is given, and nothing of the machine that it runs on.
 */
#pragma once

#include <sys/types.h>

#include "base/text.h"
#include "import/perf_data/description.h"
#include "sampling/event.h"

#define PERF_DATA_START_SIZE PERF_DATA_PIPE_HEADER_SIZE

/* Set the first three members of a zeroed one. */
struct perf_data {
	const char *name;
	/* As pread(), but short only at the end. */
	ssize_t (*read)(struct perf_data *self, void *bytes, size_t size, uint64_t offset);
	/* Gets events in order of time. Their measures are indexes of the description's events. */
	struct event_sink *sink;

	struct error *failure; /* the sink sets this to end the reading */
	struct error *excess;  /* or this, at a limit: what came before it counts */
	struct perf_data_description description;
	text_list warnings;
};

/* Whether a file that starts with these bytes is perf's, be it of a kind that is refused. */
bool perf_data_is_recognised(const void *start, size_t size);

/* Whether it will be read straight through, so that it can come from a pipe. */
bool perf_data_is_read_in_order(const void *start, size_t size);

/* Reads to the end or to the first damage. It is an error only if nothing can be used. */
struct error *perf_data_read(struct perf_data *data);

void perf_data_free(struct perf_data *data);
