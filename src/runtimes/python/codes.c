#include "runtimes/python/codes.h"

#include <xxhash.h>

#define LONGEST_LINE_TABLE (1 << 20)
/* A program can make code without end. Beyond this all is forgotten, and read again if it is met.
 */
#define MOST_BYTES (32 << 20)
#define BYTES_PER_ENTRY 160

/* The string that was at that address when it had that digest, or NULL. */
static const char *find_text(struct python_codes *codes, struct python_reader *reader,
			     uint64_t family, uint64_t string, uint32_t digest)
{
	uint64_t key = python_mix(python_mix(python_mix(0, family), string), digest);
	uint32_t id = map64_get(&codes->text_by_capture, key), digest_now = 0;

	if (id == NO_ID) {
		AUTO_FREE char *text = digest ? python_string(reader, string, &digest_now) : NULL;

		if (!text || digest_now != digest)
			return NULL;
		id = intern_text(&codes->texts, text);
		map64_set(&codes->text_by_capture, key, id);
	}
	return intern_get(&codes->texts, id);
}

/* The allocator links freed memory through its first word, where the count of references was. */
static bool is_alive(const struct python_plan *plan, const __u64 *object)
{
	return plan->minor > 10 || (object[0] && object[0] <= INT32_MAX);
}

static void read_lines(struct python_reader *reader, const __u64 *object,
		       struct python_known_code *known)
{
	const struct python_plan *plan = reader->plan;
	uint64_t table = python_field(object, plan->at.code_lines);
	uint64_t size = python_word(reader, table + plan->at.object_length);

	if (size > LONGEST_LINE_TABLE || !python_is(reader, table, "bytes"))
		return;
	AUTO_FREE uint8_t *bytes = memory_zeroed(size + 1, 1);

	if (!python_read(reader, table + plan->at.bytes_data, bytes, size))
		return;
	python_lines_decode(&known->lines, plan->minor, known->first_line, bytes, size);
	/* From 3.11 the table covers the bytecode exactly, unless it is now another code's. */
	if (plan->minor >= 11 && known->lines.count &&
	    vector_last(&known->lines)->end != 2 * python_field(object, plan->at.object_length))
		vector_free(&known->lines);
}

static size_t size_of(const struct python_codes *codes)
{
	return intern_size(&codes->texts) + codes->line_count * sizeof(struct python_line) +
	       (codes->known.count + codes->text_by_capture.count + codes->modules.modules.count) *
		       BYTES_PER_ENTRY +
	       codes->modules.function_count * sizeof(struct python_function);
}

/* A name outlasts its code, as that of a module's body does once the module is imported. */
static bool read_code(struct python_codes *codes, struct python_reader *reader, uint64_t family,
		      const struct python_code *code, uint64_t globals,
		      struct python_known_code *known)
{
	const struct python_plan *plan = reader->plan;
	__u64 object[32] = { 0 };

	known->name = find_text(codes, reader, family, code->name, code->name_digest);
	if (!known->name)
		return false;
	known->file = find_text(codes, reader, family, code->file, code->file_digest);
	known->first_line = code->first_line;
	if (!python_read(reader, code->address, object, PYTHON_CODE_BYTES) ||
	    python_code_digest(&plan->at, object) != code->digest || !is_alive(plan, object))
		return known->file;
	if (!python_is(reader, code->address, "code"))
		return false;
	read_lines(reader, object, known);
	if (plan->minor <= 10) {
		AUTO_FREE char *qualified = python_qualified_name(&codes->modules, reader, family,
								  globals, code, known->name);

		if (qualified)
			known->name = intern_copy(&codes->texts, qualified);
	}
	return true;
}

struct python_known_code *python_codes_find(struct python_codes *codes,
					    struct python_reader *reader, uint64_t family,
					    const struct python_code *code, uint64_t globals)
{
	uint64_t key = XXH3_64bits_withSeed(code, sizeof(*code), family ^ hash_secret);
	uint32_t index = map64_get(&codes->by_capture, key);
	struct python_known_code known = { 0 };

	if (index != NO_ID)
		return &codes->known.items[index];
	if (size_of(codes) > MOST_BYTES)
		python_codes_free(codes);
	if (!read_code(codes, reader, family, code, globals, &known))
		return NULL;
	codes->line_count += known.lines.capacity;
	map64_set(&codes->by_capture, key, codes->known.count);
	vector_push(&codes->known, known);
	return vector_last(&codes->known);
}

void python_codes_free(struct python_codes *codes)
{
	vector_for_each(known, &codes->known)
		vector_free(&known->lines);
	vector_free(&codes->known);
	map64_free(&codes->by_capture);
	map64_free(&codes->text_by_capture);
	intern_free(&codes->texts);
	python_modules_free(&codes->modules);
	*codes = (struct python_codes){ 0 };
}
