/* Appends batches to a recording, each as one compressed chunk in one write. */
#pragma once

#include <zstd.h>

#include "profile/file/codec.h"

/* The descriptor stays the caller's. */
struct recording_writer {
	int fd;
	uint64_t size; /* of what was written whole */
	ZSTD_CCtx *compressor;
	byte_vector plain, stored;
};

/* Writes the file's header. Errors give the system's reason alone, for the caller to wrap. */
struct error *recording_writer_start(struct recording_writer *writer, int fd);

/* Starts the file as a copy of the first `size` bytes of another recording. */
struct error *recording_writer_start_copy(struct recording_writer *writer, int fd, int original,
					  uint64_t size);

struct error *recording_writer_add(struct recording_writer *writer, const struct batch *batch);

void recording_writer_free(struct recording_writer *writer);
