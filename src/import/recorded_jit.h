/*
 * Names for generated code in a perf.data file, from /tmp/perf-PID.map. A map says neither whose
 * it is nor when a line held, so it counts only if it was last written on this host while perf
 * recorded, and only for addresses that it gives one name.
 */
#pragma once

#include <sys/stat.h>

#include "base/text.h"
#include "import/perf_data/description.h"
#include "profile/recorder.h"
#include "runtimes/perf_map/jit_map.h"

struct recorded_map {
	uint32_t pid;
	struct jit_map map;
	struct map64 frame_of_address;
};

/* Set the first two members of a zeroed one. */
struct recorded_jit {
	struct recorder *recorder;
	const struct perf_data_description *description;

	uint64_t from, to; /* of the recording, in nanoseconds since 1970; 0 if unknown */
	uid_t owner;
	VECTOR(struct recorded_map) maps;
	struct map64 map_of_pid;
	size_t bytes_read; /* of all maps together */
};

/* Takes the recording's time and owner from its file. Without this call, no map counts. */
void recorded_jit_date(struct recorded_jit *jit, int fd);

/* NO_ID if the address has no name. */
uint32_t recorded_jit_frame(struct recorded_jit *jit, uint32_t pid, uint64_t address);

/* Says which maps have passed a limit. */
void recorded_jit_explain(const struct recorded_jit *jit, text_list *warnings);

void recorded_jit_free(struct recorded_jit *jit);
