/* A batch as bytes: the uncompressed contents of one chunk of a recording. */
#pragma once

#include "base/error.h"
#include "profile/records.h"

/* No section of a chunk has more rows. */
#define CODEC_MAX_ROWS (1 << 20)

typedef VECTOR(uint8_t) byte_vector;

/* Replaces the bytes with the batch. */
void codec_encode(const struct batch *batch, byte_vector *bytes);

/* Fills an empty batch, which the caller frees even on failure. Does not check its ids. */
struct error *codec_decode(const uint8_t *bytes, size_t size, struct batch *batch);
