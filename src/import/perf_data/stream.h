/* The records of a perf.data file, one at a time and as they come: in, and events out. */
#pragma once

#include <zstd.h>

#include "import/perf_data/losses.h"
#include "import/perf_data/order.h"
#include "import/perf_data/samples.h"

struct perf_data_stream {
	struct perf_data_description *description;
	struct event_sink *sink;
	const char *refusal; /* why the last error was not damage, but something unsupported */

	struct perf_data_order order;
	struct perf_data_samples samples;
	struct perf_data_losses losses;
	uint64_t first_time; /* that was read */
	uint64_t time;	     /* that was delivered last */

	ZSTD_DStream *decompressor;
	VECTOR(uint8_t) unpacked; /* the start of a record that ends in a later chunk */
	uint64_t packed_size, unpacked_size, unpacked_records;
};

void perf_data_stream_init(struct perf_data_stream *stream,
			   struct perf_data_description *description, struct event_sink *sink);

/* Fails if no record can have this header. */
struct error *perf_data_check_header(struct perf_event_header header);

/* A whole record, header and all. After an error, add no more. */
struct error *perf_data_stream_add(struct perf_data_stream *stream, struct bytes record);

/* Delivers what is still waiting. */
struct error *perf_data_stream_finish(struct perf_data_stream *stream);

void perf_data_stream_free(struct perf_data_stream *stream);
