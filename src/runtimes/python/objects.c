#include "runtimes/python/objects.h"

#define MOST_ITEMS 65536

#define TYPE_HAS_INLINE_VALUES (1 << 2) /* Py_TPFLAGS_INLINE_VALUES, from 3.13 */
#define TYPE_MANAGES_DICT (1 << 4)	/* Py_TPFLAGS_MANAGED_DICT, from 3.11 */
#define VALUES_VALID 3			/* the byte in PyDictValues, from 3.13 */

/* The keys of a dictionary before 3.11, which no installed header has. */
struct old_keys {
	uint64_t references, size, lookup, usable, count;
};

bool python_read(struct python_reader *reader, uint64_t address, void *to, size_t size)
{
	if (reader->reads_left && size) {
		reader->reads_left -= MIN(reader->reads_left, 1 + size / 4096);
		if (reader->memory->read(reader->memory, address, to, size))
			return true;
	}
	memset(to, 0, size);
	return !size;
}

uint64_t python_word(struct python_reader *reader, uint64_t address)
{
	uint64_t word;

	python_read(reader, address, &word, sizeof(word));
	return word;
}

struct python_type_name python_type_name(struct python_reader *reader, uint64_t type)
{
	struct python_type_name name = { 0 };

	python_read(reader, python_word(reader, type + reader->plan->at.type_name), name.text,
		    sizeof(name.text) - 1);
	return name;
}

bool python_is(struct python_reader *reader, uint64_t object, const char *type)
{
	uint64_t its_type = object ? python_word(reader, object + reader->plan->at.object_type) : 0;

	return its_type && !strcmp(python_type_name(reader, its_type).text, type);
}

/* A byte of a file's name that was not UTF-8 is a lone surrogate, and becomes that byte again. */
static char *put_character(char *to, uint32_t character)
{
	if (character >= 0xdc80 && character <= 0xdcff) {
		*to++ = (char)character;
		return to;
	}
	if (!character || character > 0x10ffff)
		character = '?';
	int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);

	*to++ = (char)((more ? 0xff80 >> more : 0) | character >> 6 * more);
	while (more--)
		*to++ = (char)(0x80 | (character >> 6 * more & 0x3f));
	return to;
}

char *python_utf8(struct python_text text, const void *characters)
{
	size_t width = text.character_size;

	if (!text.size || (width != 1 && width != 2 && width != 4) || text.size % width)
		return NULL;
	char *utf8 = memory_zeroed(text.size / width * 4 + 1, 1), *to = utf8;

	for (size_t i = 0; i < text.size; i += width) {
		uint32_t character = 0;

		memcpy(&character, (const char *)characters + i, width);
		to = put_character(to, character);
	}
	return utf8;
}

char *python_string(struct python_reader *reader, uint64_t string)
{
	const struct python_offsets *at = &reader->plan->at;
	uint8_t characters[CAPTURE_LONGEST_COPY];
	struct python_text text;
	__u64 head[3];

	python_read(reader, string + at->object_length, head, sizeof(head));
	uint64_t address = python_text_of(at, string, head, &text);

	return python_read(reader, address, characters, text.size) ? python_utf8(text, characters) :
								     NULL;
}

uint32_t python_small_integer(struct python_reader *reader, uint64_t integer)
{
	uint32_t digit = 0;

	if (python_is(reader, integer, "int"))
		python_read(reader, integer + reader->plan->at.integer_digits, &digit,
			    sizeof(digit));
	return digit;
}

static bool read_words(struct python_reader *reader, uint64_t address, size_t count,
		       python_addresses *words)
{
	words->count = 0;
	vector_reserve(words, count);
	if (python_read(reader, address, words->items, count * sizeof(*words->items)))
		words->count = count;
	return words->count == count;
}

void python_tuple_items(struct python_reader *reader, uint64_t tuple, python_addresses *items)
{
	const struct python_offsets *at = &reader->plan->at;
	uint64_t count = python_is(reader, tuple, "tuple") ?
				 python_word(reader, tuple + at->object_length) :
				 0;

	read_words(reader, tuple + at->tuple_items, count <= MOST_ITEMS ? count : 0, items);
}

struct entry_table {
	uint64_t address, count;
	bool has_hashes;
};

/* The entries lie behind the hash table, whose slots are as wide as its size needs. */
static struct entry_table find_entries(struct python_reader *reader, uint64_t keys)
{
	const struct python_offsets *at = &reader->plan->at;

	if (reader->plan->minor <= 10) {
		struct old_keys old;

		python_read(reader, keys, &old, sizeof(old));
		size_t width = 1 << ((old.size > 0xff) + (old.size > 0xffff));

		return (struct entry_table){ keys + sizeof(old) + old.size * width, old.count,
					     true };
	}
	__u64 head[32] = { 0 };

	python_read(reader, keys, head, at->keys_indices);
	return (struct entry_table){
		keys + at->keys_indices +
			(1ULL << (python_field(head, at->keys_log2_index_bytes) & 31)),
		python_field(head, at->keys_count), !(uint8_t)python_field(head, at->keys_kind)
	};
}

/* Instances of a class share their keys, and each has its `values` apart. Otherwise that is 0. */
static void read_items(struct python_reader *reader, uint64_t keys, uint64_t values,
		       python_items *items)
{
	const struct python_offsets *at = &reader->plan->at;
	struct entry_table table = find_entries(reader, keys);
	AUTO_VECTOR python_addresses entries = { 0 }, apart = { 0 };
	size_t stride = 2 + table.has_hashes;

	if (values && at->values_items) /* then they start with their capacity */
		table.count = MIN(table.count, python_word(reader, values) & 0xff);
	if (table.count > MOST_ITEMS ||
	    !read_words(reader, table.address, table.count * stride, &entries) ||
	    (values && !read_words(reader, values + at->values_items, table.count, &apart)))
		return;
	for (size_t i = 0; i < table.count; i++) {
		const uint64_t *pair = entries.items + i * stride + table.has_hashes;
		struct python_item item = { table.has_hashes ? pair[-1] : 0, pair[0],
					    values ? apart.items[i] : pair[1] };

		if (item.key && item.value)
			vector_push(items, item);
	}
}

void python_dict_items(struct python_reader *reader, uint64_t dict, python_items *items)
{
	const struct python_offsets *at = &reader->plan->at;

	items->count = 0;
	if (python_is(reader, dict, "dict"))
		read_items(reader, python_word(reader, dict + at->dict_keys),
			   python_word(reader, dict + at->dict_values), items);
}

/* From 3.11 an instance has no dictionary until one is asked for, but only the values of one. */
void python_attributes(struct python_reader *reader, uint64_t object, python_items *items)
{
	const struct python_offsets *at = &reader->plan->at;
	uint64_t type = python_word(reader, object + at->object_type), values = 0;
	uint64_t flags = python_word(reader, type + at->type_flags);
	uint32_t minor = reader->plan->minor;
	bool is_managed = minor >= 11 && flags & TYPE_MANAGES_DICT;
	uint64_t dict = python_word(
		reader, object + (is_managed ? (uint64_t)at->managed_dict :
					       python_word(reader, type + at->type_dict_offset)));

	if (is_managed && minor == 11) {
		values = python_word(reader, object + at->managed_dict - 8);
	} else if (is_managed && minor == 12) {
		values = dict & 1 ? dict + 1 : 0;
	} else if (is_managed && flags & TYPE_HAS_INLINE_VALUES) {
		values = object + python_word(reader, type + at->type_size);
		if (!(python_word(reader, values) >> 8 * VALUES_VALID & 0xff))
			values = 0;
	}
	items->count = 0;
	if (values)
		read_items(reader, python_word(reader, type + at->type_shared_keys), values, items);
	else
		python_dict_items(reader, dict, items);
}

uint64_t python_items_find(struct python_reader *reader, const python_items *items, const char *key)
{
	vector_for_each(item, items) {
		if (python_word(reader, item->key + reader->plan->at.object_length) != strlen(key))
			continue;
		AUTO_FREE char *text = python_string(reader, item->key);

		if (text && !strcmp(text, key))
			return item->value;
	}
	return 0;
}
