#include "import/perf_data/stream.h"

#include "base/clock.h"
#include "import/perf_data/sideband.h"

#define LONGEST_RECORDING (366 * 86400ULL * NS_PER_SECOND)

/* perf gives the totals of --off-cpu times from here on, to sort them last. */
#define MADE_UP_TIME (UINT64_MAX << 32)

/*
 * Without a limit, a few compressed bytes could ask for hours of work. Each true record has a time
 * of its own, which takes more than a byte.
 */
#define UNPACKING_STEP (256U << 10)
#define FREE_SIZE (64ULL << 20)
#define FREE_RECORDS 100000
#define HIGHEST_RATIO 8192

static bool is_time(uint64_t time)
{
	return time && time < MADE_UP_TIME;
}

static struct error *convert(struct perf_data_stream *stream, struct perf_data_fields *fields)
{
	bool has_time = is_time(fields->time);

	stream->time = fields->time = has_time ? fields->time : stream->time;
	if (perf_data_is_loss(fields->header.type))
		return perf_data_convert_loss(&stream->losses, stream->description, fields,
					      has_time, stream->sink);
	if (fields->header.type != PERF_RECORD_SAMPLE)
		return perf_data_convert_sideband(stream->description, fields, stream->sink);
	perf_data_convert_sample(&stream->samples, stream->description, fields, stream->sink);
	return NULL;
}

static struct error *deliver(struct perf_data_order *order, struct bytes record)
{
	struct perf_data_stream *stream = container_of(order, struct perf_data_stream, order);
	struct perf_data_fields fields;

	TRY(perf_data_find_fields(stream->description, record, &fields));
	return convert(stream, &fields);
}

void perf_data_stream_init(struct perf_data_stream *stream,
			   struct perf_data_description *description, struct event_sink *sink)
{
	*stream = (struct perf_data_stream){ description, sink };
	perf_data_order_init(&stream->order, deliver);
}

static struct error *add_kernel_record(struct perf_data_stream *stream, struct bytes record)
{
	struct perf_data_fields fields;

	TRY(perf_data_find_fields(stream->description, record, &fields));
	if (is_time(fields.time)) {
		stream->first_time = stream->first_time ?: fields.time;
		if (MAX(fields.time, stream->first_time) - MIN(fields.time, stream->first_time) >
		    LONGEST_RECORDING)
			return error_new("a record's time is more than a year from the first");
	}
	/* Where only samples have times, the file's own order is the best that there is. */
	if (!fields.time || !stream->description->events.items[0].attributes.sample_id_all)
		return convert(stream, &fields);
	return perf_data_order_add(&stream->order, fields.time, record);
}

static const char *refusal_of(uint32_t type, struct bytes body)
{
	if (type == PERF_DATA_RECORD_AUX_INFO || type == PERF_DATA_RECORD_AUX_TRACE)
		return perf_data_refusal(PERF_DATA_FEATURE_AUX_TRACE);
	if (type == PERF_DATA_RECORD_STAT_CONFIG)
		return perf_data_refusal(PERF_DATA_FEATURE_STAT);
	return type == PERF_DATA_RECORD_FEATURE ? perf_data_refusal(bytes_u64(&body)) : NULL;
}

static struct error *add_plain(struct perf_data_stream *stream, struct bytes record)
{
	struct bytes body = record;
	struct perf_event_header header;

	bytes_copy(&body, &header, sizeof(header));
	if (header.type == PERF_RECORD_SAMPLE || perf_data_is_sideband(header.type) ||
	    perf_data_is_loss(header.type))
		return add_kernel_record(stream, record);
	if (header.type == PERF_DATA_RECORD_ROUND)
		return perf_data_order_end_round(&stream->order, false);
	stream->refusal = refusal_of(header.type, body);
	if (stream->refusal)
		return error_new("%s", stream->refusal);
	return perf_data_describe(stream->description, record);
}

struct error *perf_data_check_header(struct perf_event_header header)
{
	if (header.size < sizeof(header))
		return error_new("a record has the size %u", header.size);
	if (!header.type || header.type >= PERF_DATA_RECORD_LIMIT)
		return error_new("a record has the type %u", header.type);
	return NULL;
}

static struct error *add_unpacked(struct perf_data_stream *stream)
{
	struct bytes rest = { stream->unpacked.items, stream->unpacked.count };
	struct perf_event_header header;

	while (rest.size >= sizeof(header)) {
		memcpy(&header, rest.at, sizeof(header));
		TRY(perf_data_check_header(header));
		if (header.size > rest.size)
			break;
		TRY(add_plain(stream, bytes_take(&rest, header.size, 1)));
		stream->unpacked_records++;
	}
	memmove(stream->unpacked.items, rest.at, rest.size);
	stream->unpacked.count = rest.size;
	return NULL;
}

/* All of a file's chunks are one stream, which is cut without regard to the records in it. */
static struct error *unpack(struct perf_data_stream *stream, struct bytes chunk)
{
	ZSTD_inBuffer input = { chunk.at, chunk.size };
	ZSTD_outBuffer output = { 0 };

	stream->decompressor = stream->decompressor ?: ZSTD_createDStream();
	if (chunk.overrun || !stream->decompressor)
		return error_new("a compressed record cannot be unpacked");
	stream->packed_size += chunk.size;
	while (input.pos < input.size || output.pos == UNPACKING_STEP) {
		vector_reserve(&stream->unpacked, stream->unpacked.count + UNPACKING_STEP);
		output = (ZSTD_outBuffer){ stream->unpacked.items + stream->unpacked.count,
					   UNPACKING_STEP };
		size_t result = ZSTD_decompressStream(stream->decompressor, &output, &input);

		if (ZSTD_isError(result))
			return error_new("a compressed record cannot be unpacked (zstd: %s)",
					 ZSTD_getErrorName(result));
		stream->unpacked.count += output.pos;
		stream->unpacked_size += output.pos;
		if (stream->unpacked_size > FREE_SIZE + stream->packed_size * HIGHEST_RATIO ||
		    stream->unpacked_records > FREE_RECORDS + stream->packed_size)
			return error_new("its compressed records unpack to more than samples can");
		TRY(add_unpacked(stream));
	}
	return NULL;
}

struct error *perf_data_stream_add(struct perf_data_stream *stream, struct bytes record)
{
	struct bytes body = record;
	struct perf_event_header header;

	bytes_copy(&body, &header, sizeof(header));
	if (header.type == PERF_DATA_RECORD_COMPRESSED)
		return unpack(stream, body);
	if (header.type == PERF_DATA_RECORD_COMPRESSED_PADDED)
		return unpack(stream, bytes_take(&body, bytes_u64(&body), 1));
	return add_plain(stream, record);
}

struct error *perf_data_stream_finish(struct perf_data_stream *stream)
{
	struct error *error = perf_data_order_end_round(&stream->order, true);

	perf_data_losses_finish(&stream->losses, stream->description, stream->time, stream->sink);
	TRY(error);
	return stream->unpacked.count ? error_new("its compressed data ends inside a record") :
					NULL;
}

void perf_data_stream_free(struct perf_data_stream *stream)
{
	perf_data_order_free(&stream->order);
	perf_data_losses_free(&stream->losses);
	perf_data_samples_free(&stream->samples);
	ZSTD_freeDStream(stream->decompressor);
	vector_free(&stream->unpacked);
}
