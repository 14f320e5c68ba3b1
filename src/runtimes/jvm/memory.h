/* Reads a JVM's memory, which changes meanwhile and is not to be trusted. */
#pragma once

#include "base/common.h"

#define JVM_WORD 8

struct jvm_memory {
	/* Returns how many bytes it got, which is fewer where the memory ends. */
	size_t (*read)(struct jvm_memory *self, uint64_t address, void *bytes, size_t size);
};

bool jvm_read(struct jvm_memory *memory, uint64_t address, void *bytes, size_t size);

/* An unsigned number of up to 8 bytes; 0 if it cannot be read. */
uint64_t jvm_number(struct jvm_memory *memory, uint64_t address, size_t size);

static inline uint64_t jvm_word(struct jvm_memory *memory, uint64_t address)
{
	return jvm_number(memory, address, JVM_WORD);
}

/* Reads a C string. Returns false unless the whole of it fits. */
bool jvm_text(struct jvm_memory *memory, uint64_t address, char *text, size_t size);

/* The start of a structure, read at once so that its members agree. */
struct jvm_record {
	size_t size;
	uint8_t bytes[512];
};

bool jvm_record_read(struct jvm_record *record, struct jvm_memory *memory, uint64_t address,
		     uint64_t size);

/* An unsigned member of up to 8 bytes; 0 if it lies outside the record. */
uint64_t jvm_member(const struct jvm_record *record, uint64_t offset, size_t size);

/* Serves many small reads of memory that does not change, a page at a time. */
struct jvm_page_cache {
	struct jvm_memory memory;
	struct jvm_memory *source;
	struct jvm_page {
		uint64_t address;
		size_t size;
		uint8_t bytes[4096];
	} pages[61];
};

/* The caller frees it. */
struct jvm_page_cache *jvm_page_cache_new(struct jvm_memory *source);

/* Reads bytes and HotSpot's UNSIGNED5 numbers in turn. Set the first three members. */
struct jvm_stream {
	struct jvm_memory *memory;
	uint64_t address;
	bool excludes_zero; /* from Java 20 on, no byte of a number is 0 */
	bool has_failed;    /* the memory has ended, so that all since has read as 0 */
	size_t used, size;
	uint8_t bytes[128];
};

uint8_t jvm_stream_byte(struct jvm_stream *stream);
uint32_t jvm_stream_unsigned(struct jvm_stream *stream);
int32_t jvm_stream_signed(struct jvm_stream *stream);
