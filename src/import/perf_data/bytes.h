/*
 * Reads fields from untrusted bytes at any alignment. A read past the end gives zeros and sets
 * `overrun`, so a parser checks once, before it uses what it has read.
 */
#pragma once

#include <string.h>

#include "base/common.h"

struct bytes {
	const uint8_t *at;
	size_t size;
	bool overrun;
};

/* Takes the next `count` items off the front. */
static inline struct bytes bytes_take(struct bytes *bytes, uint64_t count, size_t item_size)
{
	struct bytes taken = { bytes->at };

	if (__builtin_mul_overflow(count, item_size, &taken.size) || taken.size > bytes->size) {
		bytes->size = taken.size = 0;
		bytes->overrun = taken.overrun = true;
	}
	bytes->at += taken.size;
	bytes->size -= taken.size;
	return taken;
}

static inline void bytes_copy(struct bytes *bytes, void *value, size_t size)
{
	struct bytes taken = bytes_take(bytes, 1, size);

	if (taken.overrun)
		memset(value, 0, size);
	else
		memcpy(value, taken.at, size);
}

static inline uint32_t bytes_u32(struct bytes *bytes)
{
	uint32_t value;

	bytes_copy(bytes, &value, sizeof(value));
	return value;
}

static inline uint64_t bytes_u64(struct bytes *bytes)
{
	uint64_t value;

	bytes_copy(bytes, &value, sizeof(value));
	return value;
}

/* For a field that may be absent; it then reads 0. */
static inline uint64_t bytes_u64_if(struct bytes *bytes, bool present)
{
	return present ? bytes_u64(bytes) : 0;
}

/* The text at the front, which is not taken off. One without an end is an overrun. */
static inline const char *bytes_text(struct bytes *bytes)
{
	if (bytes->size && memchr(bytes->at, '\0', bytes->size))
		return (const char *)bytes->at;
	bytes->overrun = true;
	return "";
}
