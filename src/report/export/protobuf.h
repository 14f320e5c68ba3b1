/* As much of the wire format of Protocol Buffers as pprof's messages need. */
#pragma once

#include "base/vector.h"

typedef VECTOR(uint8_t) protobuf;

/* One item of a packed list. */
void protobuf_varint(protobuf *message, uint64_t value);

/* Fields. A number that is 0 is left out. */
void protobuf_number(protobuf *message, unsigned int field, uint64_t value);
void protobuf_bytes(protobuf *message, unsigned int field, const void *bytes, size_t size);

/* Adds a message or a packed list as a field, and empties it for the next. */
void protobuf_nest(protobuf *message, unsigned int field, protobuf *inner);
