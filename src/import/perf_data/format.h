/* The numbers of perf.data that are perf's own, or newer than some kernels' headers. */
#pragma once

#include <linux/perf_event.h>

#include "base/common.h"

#define PERF_DATA_MAGIC "PERFILE2"
#define PERF_DATA_SWAPPED_MAGIC "2ELIFREP"
#define PERF_DATA_FIRST_MAGIC "PERFFILE"

#define PERF_DATA_PIPE_HEADER_SIZE 16
#define PERF_DATA_FEATURE_WORDS 4

struct perf_data_section {
	uint64_t offset, size;
};

/* The pipe format's header ends after `size`. */
struct perf_data_header {
	char magic[8];
	uint64_t size;
	uint64_t event_size; /* its attributes, and then the section of its ids */
	struct perf_data_section events, records, unused;
	/* Their sections are listed after the records. */
	uint64_t features[PERF_DATA_FEATURE_WORDS];
};

enum perf_data_feature {
	PERF_DATA_FEATURE_BUILD_IDS = 2,
	PERF_DATA_FEATURE_HOST = 3,
	PERF_DATA_FEATURE_RELEASE = 4,
	PERF_DATA_FEATURE_MACHINE = 6,
	PERF_DATA_FEATURE_COMMAND = 11,
	PERF_DATA_FEATURE_EVENT_NAMES = 12,
	PERF_DATA_FEATURE_AUX_TRACE = 18,
	PERF_DATA_FEATURE_STAT = 19,
	PERF_DATA_FEATURE_DIRECTORY = 24,
	PERF_DATA_FEATURE_CLOCK = 29,
};

/* The kernel's records come below these. */
enum perf_data_record {
	PERF_DATA_RECORD_EVENT = 64,
	PERF_DATA_RECORD_TRACE_FORMATS = 66,
	PERF_DATA_RECORD_BUILD_ID = 67,
	PERF_DATA_RECORD_ROUND = 68,
	PERF_DATA_RECORD_AUX_INFO = 70,
	PERF_DATA_RECORD_AUX_TRACE = 71,
	PERF_DATA_RECORD_STAT_CONFIG = 75,
	PERF_DATA_RECORD_EVENT_UPDATE = 78,
	PERF_DATA_RECORD_FEATURE = 80,
	PERF_DATA_RECORD_COMPRESSED = 81,
	PERF_DATA_RECORD_COMPRESSED_PADDED = 83,
	PERF_DATA_RECORD_LIMIT = 256, /* far above any type in use */
};

#define PERF_DATA_UPDATE_NAME 2
#define PERF_DATA_BUILD_ID_BYTES 20

/* In a record's `misc`. */
#define PERF_DATA_MAPPING_HAS_BUILD_ID (1U << 14)
#define PERF_DATA_BUILD_ID_HAS_SIZE (1U << 15)
#define PERF_DATA_LOST_BY_FILTER (1U << 15)

#define PERF_DATA_READ_LOST (1U << 4)
#define PERF_DATA_BRANCH_INDEX (1U << 17)
#define PERF_DATA_BRANCH_COUNTERS (1U << 19)
#define PERF_DATA_CONTEXT_DEFERRED ((uint64_t)-640)
