#include "runtimes/python/layout.h"

#include <string.h>

/* The columns of layouts.def. */
static const struct {
	uint8_t minor;
	bool is_free_threaded;
} versions[] = { { 9 }, { 10 }, { 11 }, { 12 }, { 13 }, { 13, true }, { 14 }, { 14, true } };

struct row {
	size_t member; /* of struct python_offsets */
	bool is_published;
	int16_t values[ARRAY_SIZE(versions)];
};

static const struct row rows[] = {
#define FIELD(name, ...) { offsetof(struct python_offsets, name), false, { __VA_ARGS__ } },
#define PUBLISHED(name, ...) { offsetof(struct python_offsets, name), true, { __VA_ARGS__ } },
#include "runtimes/python/layouts.def"
};

static int column_of(uint32_t minor, bool is_free_threaded)
{
	array_for_each(version, versions)
		if (version->minor == minor && version->is_free_threaded == is_free_threaded)
			return (int)(version - versions);
	return -1;
}

static void set(struct python_plan *plan, const struct row *row, int16_t value)
{
	memcpy((char *)&plan->at + row->member, &value, sizeof(value));
}

bool python_layout_of(struct python_plan *plan, uint32_t minor, bool is_free_threaded)
{
	int column = column_of(minor, is_free_threaded);

	if (column < 0)
		return false;
	plan->minor = minor;
	array_for_each(row, rows)
		if (!row->is_published)
			set(plan, row, row->values[column]);
	return true;
}

/* Whether the capture's reads hold the fields that the table may have moved. */
static bool fits_capture(const struct python_offsets *at)
{
	return MAX(MAX(at->thread_next, at->thread_interpreter),
		   MAX(MAX(at->thread_id, at->thread_native_id), at->thread_frame)) <
		       PYTHON_THREAD_BYTES &&
	       MAX(MAX(at->frame_previous, at->frame_code),
		   MAX(at->frame_instruction, at->frame_entry)) < PYTHON_FRAME_BYTES &&
	       MAX(MAX(at->code_name, at->code_file), MAX(at->code_first_line, at->code_lines)) <
		       PYTHON_CODE_BYTES;
}

/* The table starts with a cookie, the version, and whether the build is free-threaded. */
bool python_layout_adopt(struct python_plan *plan, const uint64_t *table, size_t words)
{
	if (words < 3 || memcmp(table, "xdebugpy", 8) != 0 ||
	    !python_layout_of(plan, table[1] >> 16 & 0xff, table[2]))
		return false;
	int column = column_of(plan->minor, table[2]);

	array_for_each(row, rows) {
		size_t word = (size_t)row->values[column] / sizeof(*table);

		if (!row->is_published)
			continue;
		if (!word || word >= words || table[word] > INT16_MAX)
			return false;
		set(plan, row, (int16_t)table[word]);
	}
	return fits_capture(&plan->at);
}
