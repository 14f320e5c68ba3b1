#include "runtimes/v8/positions.h"

/* The first four bytecodes widen the operands of the next: Wide, ExtraWide and their breaks. */
#define PREFIX_BYTECODES 4

struct v8_position v8_position_unpack(uint64_t packed)
{
	bool is_in_cpp_source = packed & 1;

	return (struct v8_position){ is_in_cpp_source ? V8_NO_POSITION :
							(int32_t)(packed >> 1 & 0x3fffffff) - 1,
				     (int32_t)(packed >> 31 & 0xffff) - 1 };
}

/* Seven bits to a byte, the lowest first. */
static bool next_number(const v8_bytes *table, size_t *at, uint64_t *number)
{
	*number = 0;
	for (unsigned int shift = 0; shift < 64 && *at < table->count; shift += 7) {
		uint8_t byte = table->items[(*at)++];

		*number |= (uint64_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return true;
	}
	return false;
}

void v8_positions_decode(const struct v8_layout *layout, const v8_bytes *table,
			 v8_positions *positions)
{
	uint64_t offset = 0, packed = 0, step, change;

	positions->count = 0;
	for (size_t at = 0; at < table->count;) {
		if (!next_number(table, &at, &step) || !next_number(table, &at, &change) ||
		    step > UINT32_MAX || offset > INT32_MAX) {
			positions->count = 0;
			return;
		}
		offset += step >> (layout->has_position_flags ? 2 : 1);
		packed += change >> 1 ^ -(change & 1);
		vector_push(positions,
			    (struct v8_position_entry){ offset, v8_position_unpack(packed) });
	}
}

/* With its prefix; 0 if it is no bytecode. */
static size_t bytecode_size(const struct v8_layout *layout, const v8_bytes *bytecode, size_t at)
{
	bool has_prefix = at < bytecode->count && bytecode->items[at] < PREFIX_BYTECODES;
	size_t scale = has_prefix ? 1 + bytecode->items[at] % 2 : 0;

	at += has_prefix;
	if (at >= bytecode->count || bytecode->items[at] >= layout->bytecode_count)
		return 0;
	return has_prefix +
	       layout->bytecode_sizes[scale * layout->bytecode_count + bytecode->items[at]];
}

void v8_positions_of_baseline(const struct v8_layout *layout, const v8_bytes *table,
			      const v8_bytes *bytecode, const v8_positions *of_bytecode,
			      v8_positions *positions)
{
	uint64_t offset, length;
	size_t at = 0, in_bytecode = 0;

	positions->count = 0;
	/* The prologue comes first. */
	if (!next_number(table, &at, &offset))
		return;
	while (offset <= INT32_MAX && next_number(table, &at, &length) && length <= INT32_MAX) {
		struct v8_position position = v8_positions_find(of_bytecode, in_bytecode);
		size_t size = bytecode_size(layout, bytecode, in_bytecode);

		if (!size)
			break;
		if (!positions->count ||
		    vector_last(positions)->position.character != position.character)
			vector_push(positions, (struct v8_position_entry){ offset, position });
		offset += length;
		in_bytecode += size;
	}
	if (at != table->count || in_bytecode != bytecode->count)
		positions->count = 0;
}

struct v8_position v8_positions_find(const v8_positions *positions, uint32_t offset)
{
	size_t after = vector_partition_point(positions, it->offset <= offset);

	return after ? positions->items[after - 1].position :
		       (struct v8_position){ V8_NO_POSITION, V8_NOT_INLINED };
}
