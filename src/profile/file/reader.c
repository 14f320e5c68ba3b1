#include "profile/file/reader.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>
#include <zstd.h>

#include "base/clock.h"
#include "profile/file/codec.h"
#include "profile/file/layout.h"

/* Reads less than the size only at the end of the file. Returns -1 on failure. */
static ssize_t read_fully(int fd, void *bytes, size_t size)
{
	size_t done = 0;

	while (done < size) {
		ssize_t got = read(fd, (char *)bytes + done, size - done);

		if (got < 0 && errno != EINTR)
			return -1;
		if (!got)
			break;
		done += MAX(got, 0);
	}
	return (ssize_t)done;
}

static struct error *read_header(struct recording_reader *reader)
{
	struct recording_header header = { 0 };
	ssize_t got = read_fully(reader->fd, &header, sizeof(header));

	if (got < 0)
		return error_system(errno, "cannot read %s", reader->name);
	if (!got)
		return error_new("%s is empty, so it is not a pitop recording", reader->name);
	if (!memcmp(header.magic, "PERFILE2", sizeof(header.magic)))
		return error_new("%s is a perf.data file, which this version of pitop cannot read",
				 reader->name);
	if (got < (ssize_t)sizeof(header) ||
	    memcmp(header.magic, RECORDING_MAGIC, sizeof(header.magic)) != 0)
		return error_new("%s is not a pitop recording; make one with `pitop record`",
				 reader->name);
	if (le32toh(header.version) != RECORDING_VERSION)
		return error_new("%s has format version %u, and this pitop reads version %d; "
				 "open it with a newer pitop",
				 reader->name, le32toh(header.version), RECORDING_VERSION);
	reader->size = sizeof(header);
	return NULL;
}

static struct error *check_length(ssize_t got, size_t wanted)
{
	if (got < 0)
		return error_system(errno, "it cannot be read");
	return (size_t)got < wanted ? error_new("the file ends inside it") : NULL;
}

static struct error *read_chunk(struct recording_reader *reader, ZSTD_DCtx *decompressor,
				bool *at_end)
{
	struct chunk_header header = { 0 };
	ssize_t got = read_fully(reader->fd, &header, sizeof(header));

	*at_end = !got;
	if (*at_end)
		return NULL;
	TRY(check_length(got, sizeof(header)));
	uint32_t stored_size = le32toh(header.stored_size), size = le32toh(header.size);

	if (stored_size > CHUNK_LIMIT || size > CHUNK_LIMIT)
		return error_new("its size is over the limit of %u MiB", CHUNK_LIMIT >> 20);
	AUTO_FREE uint8_t *stored = memory_resize(NULL, stored_size, 1);

	TRY(check_length(read_fully(reader->fd, stored, stored_size), stored_size));
	if (chunk_checksum(stored, stored_size, size) != le64toh(header.checksum))
		return error_new("its checksum is wrong");
	AUTO_FREE uint8_t *plain = memory_resize(NULL, size, 1);
	AUTO_BATCH struct batch batch = { 0 };

	if (ZSTD_decompressDCtx(decompressor, plain, size, stored, stored_size) != size)
		return error_new("it does not decompress");
	TRY(codec_decode(plain, size, &batch));
	TRY(reader->accept(reader, &batch));
	reader->end_time = MAX(reader->end_time, batch.end_time);
	reader->finished = batch.last;
	reader->size += sizeof(header) + stored_size;
	return NULL;
}

struct error *recording_read(struct recording_reader *reader)
{
	TRY(read_header(reader));
	ZSTD_DCtx *decompressor = ZSTD_createDCtx();
	AUTO_ERROR struct error *damage = NULL;

	if (!decompressor)
		return error_system(ENOMEM, "cannot read %s", reader->name);
	for (bool at_end = false; !at_end && !damage;)
		damage = read_chunk(reader, decompressor, &at_end);
	ZSTD_freeDCtx(decompressor);
	damage = error_wrap(damage, "is cut short or damaged in the chunk at byte %" PRIu64,
			    reader->size);

	const char *trouble = damage ? damage->message : "is cut short: its run was not finished";

	if (reader->size == sizeof(struct recording_header))
		return error_new("%s holds no data: it %s", reader->name, trouble);
	if (damage || !reader->finished)
		reader->warning = text_format("%s %s; using its first %.1f s", reader->name,
					      trouble, clock_seconds(reader->end_time));
	return NULL;
}
