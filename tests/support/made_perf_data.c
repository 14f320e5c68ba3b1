#include "support/made_perf_data.h"

#include <sys/sysmacros.h>
#include <sys/utsname.h>
#include <zstd.h>

#include "support/scratch.h"

#define BASICS                                                                          \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)
#define TRAILER_SIZE 32
#define FILE_HEADER_SIZE 104

/* Odd, and shorter than any record, so that all of them span chunks. */
#define CHUNK_SIZE 37

enum {
	BUILD_IDS = 2,
	HOST = 3,
	EVENT_NAMES = 12
};

static void put(byte_vector *bytes, const void *more, size_t size)
{
	vector_extend(bytes, bytes->count + size, 0);
	if (more)
		memcpy(bytes->items + bytes->count - size, more, size);
}

#define PUT(bytes, type, ...) put(bytes, (type[]){ __VA_ARGS__ }, sizeof((type[]){ __VA_ARGS__ }))

static size_t padded_size(const char *text)
{
	return text ? roundup(strlen(text) + 1, 8) : 0;
}

static void put_padded(byte_vector *bytes, const char *text)
{
	if (!text)
		return;
	put(bytes, text, strlen(text));
	put(bytes, NULL, padded_size(text) - strlen(text));
}

static void put_header(byte_vector *bytes, uint32_t type, uint16_t misc, size_t body_size)
{
	PUT(bytes, struct perf_event_header, { type, misc, 8 + body_size });
}

static void put_build_id(byte_vector *bytes, const char *text)
{
	for (size_t i = 0; i < 20; i++)
		PUT(bytes, uint8_t,
		    2 * i < strlen(text) ?
			    strtoul((char[]){ text[2 * i], text[2 * i + 1], 0 }, NULL, 16) :
			    0);
}

void made_perf_event(struct made_perf *made, const char *name, struct perf_event_attr attributes)
{
	attributes.sample_type |= BASICS;
	attributes.sample_id_all = true;
	made->events[made->event_count++] = (struct made_perf_event){ attributes, name };
}

void made_perf_record(struct made_perf *made, struct perf_event_header header, uint64_t time,
		      const void *body, const char *text)
{
	put_header(&made->records, header.type, header.misc,
		   header.size + padded_size(text) + TRAILER_SIZE);
	put(&made->records, body, header.size);
	put_padded(&made->records, text);
	PUT(&made->records, uint64_t, 0, time, 0, MADE_PERF_FIRST_ID);
}

void made_perf_sample(struct made_perf *made, struct made_perf_sample sample)
{
	put_header(&made->records, PERF_RECORD_SAMPLE, sample.mode ?: PERF_RECORD_MISC_USER,
		   48 + sample.more_size);
	PUT(&made->records, uint64_t, MADE_PERF_FIRST_ID + sample.event, sample.address);
	PUT(&made->records, uint32_t, sample.pid, sample.tid ?: sample.pid);
	PUT(&made->records, uint64_t, sample.time, 0, sample.period ?: 1);
	put(&made->records, sample.more, sample.more_size);
}

void made_perf_name(struct made_perf *made, uint64_t time, uint32_t pid, uint32_t tid,
		    const char *name)
{
	made_perf_record(made, (struct perf_event_header){ PERF_RECORD_COMM, 0, 8 }, time,
			 (uint32_t[]){ pid, tid }, name);
}

void made_perf_mapping(struct made_perf *made, uint64_t time, uint32_t pid,
		       struct code_mapping mapping)
{
	AUTO_VECTOR byte_vector body = { 0 };
	uint16_t misc = pid == UINT32_MAX ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;

	PUT(&body, uint32_t, pid, pid);
	PUT(&body, uint64_t, mapping.start, mapping.size, mapping.file_offset);
	if (mapping.build_id) {
		misc |= 1 << 14;
		PUT(&body, uint32_t, strlen(mapping.build_id) / 2);
		put_build_id(&body, mapping.build_id);
	} else {
		PUT(&body, uint32_t, major(mapping.device), minor(mapping.device));
		PUT(&body, uint64_t, mapping.inode, 0);
	}
	PUT(&body, uint64_t, 0);
	made_perf_record(made, (struct perf_event_header){ PERF_RECORD_MMAP2, misc, body.count },
			 time, body.items, mapping.path);
}

void made_perf_round(struct made_perf *made)
{
	put_header(&made->records, 68, 0, 0);
}

void made_perf_build_id(struct made_perf *made, const char *path, const char *build_id)
{
	put_header(&made->build_ids, 0, PERF_RECORD_MISC_USER, 28 + padded_size(path));
	PUT(&made->build_ids, int32_t, -1);
	put_build_id(&made->build_ids, build_id);
	PUT(&made->build_ids, uint32_t, 0);
	put_padded(&made->build_ids, path);
}

static void put_attributes(byte_vector *bytes, struct perf_event_attr attributes, uint32_t size)
{
	attributes.size = size;
	put(bytes, &attributes, MIN(size, sizeof(attributes)));
	put(bytes, NULL, size - MIN(size, sizeof(attributes)));
}

static byte_vector feature_body(const struct made_perf *made, uint64_t feature,
				uint32_t attributes_size)
{
	byte_vector body = { 0 };
	struct utsname here;

	put(&body, made->build_ids.items, feature == BUILD_IDS ? made->build_ids.count : 0);
	if (feature == HOST && !uname(&here)) {
		PUT(&body, uint32_t, padded_size(here.nodename));
		put_padded(&body, here.nodename);
	}
	if (feature == EVENT_NAMES)
		PUT(&body, uint32_t, made->event_count, attributes_size);
	for (size_t i = 0; feature == EVENT_NAMES && i < made->event_count; i++) {
		put_attributes(&body, made->events[i].attributes, attributes_size);
		PUT(&body, uint32_t, 1, padded_size(made->events[i].name));
		put_padded(&body, made->events[i].name);
		PUT(&body, uint64_t, MADE_PERF_FIRST_ID + i);
	}
	scratch_keep(body.items);
	return body;
}

static void put_records(byte_vector *file, const byte_vector *records, uint32_t compression)
{
	size_t room = ZSTD_compressBound(records->count);
	AUTO_FREE uint8_t *packed = memory_resize(NULL, room, 1);
	size_t size =
		compression ? ZSTD_compress(packed, room, records->items, records->count, 1) : 0;

	if (!compression)
		put(file, records->items, records->count);
	for (size_t done = 0; done < size; done += CHUNK_SIZE) {
		size_t piece = MIN(CHUNK_SIZE, size - done);

		put_header(file, compression, 0, compression == 81 ? piece : 8 + roundup(piece, 8));
		if (compression == 83)
			PUT(file, uint64_t, piece);
		put(file, packed + done, piece);
		put(file, NULL, compression == 83 ? -piece % 8 : 0);
	}
}

static void put_pipe_form(byte_vector *file, const struct made_perf *made,
			  struct made_perf_form form, uint64_t features)
{
	PUT(file, uint64_t, 16);
	for (size_t i = 0; i < made->event_count; i++) {
		put_header(file, 64, 0, form.attributes_size + 8);
		put_attributes(file, made->events[i].attributes, form.attributes_size);
		PUT(file, uint64_t, MADE_PERF_FIRST_ID + i);
	}
	for (; features; features &= features - 1) {
		byte_vector body =
			feature_body(made, __builtin_ctzll(features), form.attributes_size);

		put_header(file, 80, 0, 8 + body.count);
		PUT(file, uint64_t, __builtin_ctzll(features));
		put(file, body.items, body.count);
	}
	put_records(file, &made->records, form.compression);
}

static void put_file_form(byte_vector *file, const struct made_perf *made,
			  struct made_perf_form form, uint64_t features)
{
	uint64_t event_size = form.attributes_size + 16,
		 events_at = FILE_HEADER_SIZE + 8 * made->event_count;
	uint64_t records_at = events_at + event_size * made->event_count;
	AUTO_VECTOR byte_vector records = { 0 };
	AUTO_VECTOR byte_vector bodies = { 0 };

	put_records(&records, &made->records, form.compression);
	PUT(file, uint64_t, FILE_HEADER_SIZE, event_size, events_at, records_at - events_at,
	    records_at, records.count, 0, 0, features, 0, 0, 0);
	for (size_t i = 0; i < made->event_count; i++)
		PUT(file, uint64_t, MADE_PERF_FIRST_ID + i);
	for (size_t i = 0; i < made->event_count; i++) {
		put_attributes(file, made->events[i].attributes, form.attributes_size);
		PUT(file, uint64_t, FILE_HEADER_SIZE + 8 * i, 8);
	}
	put(file, records.items, records.count);
	for (uint64_t bodies_at = file->count + 16ULL * __builtin_popcountll(features); features;
	     features &= features - 1) {
		byte_vector body =
			feature_body(made, __builtin_ctzll(features), form.attributes_size);

		PUT(file, uint64_t, bodies_at + bodies.count, body.count);
		put(&bodies, body.items, body.count);
	}
	put(file, bodies.items, bodies.count);
}

const char *made_perf_write(struct made_perf *made, const char *name, struct made_perf_form form)
{
	uint64_t features = 1 << BUILD_IDS | 1 << HOST | 1 << EVENT_NAMES |
			    (made->extra_feature ? 1ULL << made->extra_feature : 0);
	AUTO_VECTOR byte_vector file = { 0 };

	if (!made->is_kept) {
		scratch_keep(made->records.items);
		scratch_keep(made->build_ids.items);
	}
	made->is_kept = true;
	form.attributes_size = form.attributes_size ?: sizeof(struct perf_event_attr);
	put(&file, "PERFILE2", 8);
	if (form.pipe)
		put_pipe_form(&file, made, form, features);
	else
		put_file_form(&file, made, form, features);
	return scratch_write_bytes(name, file.items, file.count);
}
