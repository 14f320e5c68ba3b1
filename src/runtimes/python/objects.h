/*
 * Reads Python's objects from a process that runs on. Any address may be wild and any object may be
 * changing, so whatever is not as it should be reads as 0, NULL or empty.
 */
#pragma once

#include "base/vector.h"
#include "capture/run.h"
#include "runtimes/python/capture.h"

struct python_reader {
	struct capture_memory *memory;
	const struct python_plan *plan;
	size_t reads_left; /* bounds the work on memory that was made up to be endless */
};

struct python_item {
	uint64_t hash; /* 0 in a dictionary whose keys are all strings, from 3.11 */
	uint64_t key, value;
};

typedef VECTOR(struct python_item) python_items;
typedef VECTOR(uint64_t) python_addresses;

/* The name of a type, cut to fit. */
struct python_type_name {
	char text[16];
};

bool python_read(struct python_reader *reader, uint64_t address, void *to, size_t size);
uint64_t python_word(struct python_reader *reader, uint64_t address);

struct python_type_name python_type_name(struct python_reader *reader, uint64_t type);

/* Whether the object has exactly that type. */
bool python_is(struct python_reader *reader, uint64_t object, const char *type);

/* The characters as UTF-8, which the caller frees; NULL if there are none. */
char *python_utf8(struct python_text text, const void *characters);
char *python_string(struct python_reader *reader, uint64_t string);

/* Of an integer from 0 to 2^30 - 1, this is its value. Of a larger one it is the lowest 30 bits. */
uint32_t python_small_integer(struct python_reader *reader, uint64_t integer);

void python_tuple_items(struct python_reader *reader, uint64_t tuple, python_addresses *items);
void python_dict_items(struct python_reader *reader, uint64_t dict, python_items *items);

/* The attributes of an instance of a class that was written in Python. */
void python_attributes(struct python_reader *reader, uint64_t object, python_items *items);

/* The value of the item whose key is that string. */
uint64_t python_items_find(struct python_reader *reader, const python_items *items,
			   const char *key);
