#include "runtimes/jvm/memory.h"

#include <string.h>

#include "base/memory.h"

/* In UNSIGNED5, a byte from this value up is followed by another, and carries 6 bits. */
#define CONTINUED 192
#define BITS_PER_BYTE 6
#define LONGEST_NUMBER 5

bool jvm_read(struct jvm_memory *memory, uint64_t address, void *bytes, size_t size)
{
	return !size || memory->read(memory, address, bytes, size) == size;
}

uint64_t jvm_number(struct jvm_memory *memory, uint64_t address, size_t size)
{
	uint64_t value = 0;

	return jvm_read(memory, address, &value, size) ? value : 0;
}

bool jvm_text(struct jvm_memory *memory, uint64_t address, char *text, size_t size)
{
	return address && memchr(text, 0, memory->read(memory, address, text, size));
}

bool jvm_record_read(struct jvm_record *record, struct jvm_memory *memory, uint64_t address,
		     uint64_t size)
{
	size_t wanted = MIN(size, sizeof(record->bytes));

	record->size = memory->read(memory, address, record->bytes, wanted);
	return record->size == wanted;
}

uint64_t jvm_member(const struct jvm_record *record, uint64_t offset, size_t size)
{
	uint64_t value = 0;

	if (offset < record->size && size <= record->size - offset)
		memcpy(&value, record->bytes + offset, size);
	return value;
}

static size_t read_by_page(struct jvm_memory *memory, uint64_t address, void *bytes, size_t size)
{
	struct jvm_page_cache *cache = container_of(memory, struct jvm_page_cache, memory);
	const size_t page_size = sizeof(cache->pages[0].bytes);
	size_t done = 0;

	while (done < size) {
		uint64_t at = address + done, within = at % page_size;
		struct jvm_page *page = &cache->pages[at / page_size % ARRAY_SIZE(cache->pages)];

		if (!page->size || page->address != at - within) {
			page->address = at - within;
			page->size = cache->source->read(cache->source, page->address, page->bytes,
							 page_size);
		}
		if (within >= page->size)
			break;
		size_t part = MIN(size - done, page->size - within);

		memcpy((uint8_t *)bytes + done, page->bytes + within, part);
		done += part;
	}
	return done;
}

struct jvm_page_cache *jvm_page_cache_new(struct jvm_memory *source)
{
	struct jvm_page_cache *cache = memory_new(struct jvm_page_cache);

	cache->memory.read = read_by_page;
	cache->source = source;
	return cache;
}

uint8_t jvm_stream_byte(struct jvm_stream *stream)
{
	if (stream->used == stream->size && !stream->has_failed) {
		stream->size = stream->memory->read(stream->memory, stream->address, stream->bytes,
						    sizeof(stream->bytes));
		stream->address += stream->size;
		stream->used = 0;
		stream->has_failed = !stream->size;
	}
	return stream->has_failed ? 0 : stream->bytes[stream->used++];
}

uint32_t jvm_stream_unsigned(struct jvm_stream *stream)
{
	uint32_t sum = 0;

	for (int i = 0; i < LONGEST_NUMBER; i++) {
		uint32_t byte = jvm_stream_byte(stream);

		stream->has_failed |= byte < stream->excludes_zero;
		if (stream->has_failed)
			return 0;
		sum += (byte - stream->excludes_zero) << BITS_PER_BYTE * i;
		if (byte < CONTINUED)
			break;
	}
	return sum;
}

int32_t jvm_stream_signed(struct jvm_stream *stream)
{
	uint32_t folded = jvm_stream_unsigned(stream);

	return (int32_t)(folded >> 1 ^ -(folded & 1));
}
