/* Writes events as `perf record -g -o -` would, so that perf can be timed on the same samples. */
#pragma once

#include <stdio.h>

#include "sampling/event.h"

struct perf_file {
	struct event_sink sink;
	FILE *out;
};

void perf_file_start(struct perf_file *file, FILE *out, uint64_t period);
