#include "report/export/protobuf.h"

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_BYTES = 2
};

void protobuf_varint(protobuf *message, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		vector_push(message, (uint8_t)(value | 0x80));
	vector_push(message, (uint8_t)value);
}

void protobuf_number(protobuf *message, unsigned int field, uint64_t value)
{
	if (!value)
		return;
	protobuf_varint(message, field << 3 | WIRE_VARINT);
	protobuf_varint(message, value);
}

void protobuf_bytes(protobuf *message, unsigned int field, const void *bytes, size_t size)
{
	protobuf_varint(message, field << 3 | WIRE_BYTES);
	protobuf_varint(message, size);
	vector_append(message, bytes, size);
}

void protobuf_nest(protobuf *message, unsigned int field, protobuf *inner)
{
	protobuf_bytes(message, field, inner->items, inner->count);
	inner->count = 0;
}
