#include "runtimes/python/line_table.h"

/* The forms of an entry from 3.11. Those below the first stay on the line. */
enum {
	FORM_SAME_LINE = 10, /* the next two are one and two lines on */
	FORM_NO_COLUMNS = 13,
	FORM_LONG,
	FORM_NO_LINE,
};

static void add(python_lines *lines, uint32_t end, uint32_t line)
{
	line = line > INT32_MAX ? 0 : line;
	if (lines->count && vector_last(lines)->line == line)
		vector_last(lines)->end = end;
	else
		vector_push(lines, (struct python_line){ end, line });
}

/* co_lnotab: pairs of steps, by which the offset and the line move on to where a line starts. */
static void decode_steps(python_lines *lines, uint32_t line, const uint8_t *table, size_t size)
{
	uint32_t offset = 0;

	for (size_t i = 0; i + 1 < size; i += 2) {
		offset += table[i];
		add(lines, offset, line);
		line += (int8_t)table[i + 1];
	}
	add(lines, UINT32_MAX, line);
}

/* In 3.10: pairs of a range's length, and the step to its line. */
static void decode_ranges(python_lines *lines, uint32_t line, const uint8_t *table, size_t size)
{
	uint32_t offset = 0;

	for (size_t i = 0; i + 1 < size; i += 2) {
		bool has_line = (int8_t)table[i + 1] != INT8_MIN;

		offset += table[i];
		line += has_line ? (int8_t)table[i + 1] : 0;
		add(lines, offset, has_line ? line : 0);
	}
}

/* Six bits to a byte, the lowest first. The lowest bit of all is the sign. */
static uint32_t signed_number(const uint8_t *at, const uint8_t *end)
{
	uint32_t number = 0;

	for (int shift = 0; at < end && shift < 32; shift += 6) {
		number |= (uint32_t)(*at & 63) << shift;
		if (!(*at++ & 64))
			break;
	}
	return number & 1 ? -(number >> 1) : number >> 1;
}

/* From 3.11: only an entry's first byte has the highest bit. It holds the form and the length. */
static void decode_locations(python_lines *lines, uint32_t line, const uint8_t *table, size_t size)
{
	uint32_t offset = 0;

	for (const uint8_t *at = table; at < table + size; at++) {
		unsigned int form = *at >> 3 & 15;

		if (!(*at & 128))
			continue;
		offset += 2 * ((*at & 7) + 1);
		if (form == FORM_NO_COLUMNS || form == FORM_LONG)
			line += signed_number(at + 1, table + size);
		else if (form > FORM_SAME_LINE && form < FORM_NO_COLUMNS)
			line += form - FORM_SAME_LINE;
		add(lines, offset, form == FORM_NO_LINE ? 0 : line);
	}
}

void python_lines_decode(python_lines *lines, uint32_t minor, uint32_t first_line,
			 const uint8_t *table, size_t size)
{
	if (minor <= 9)
		decode_steps(lines, first_line, table, size);
	else if (minor == 10)
		decode_ranges(lines, first_line, table, size);
	else
		decode_locations(lines, first_line, table, size);
}

uint32_t python_lines_find(const python_lines *lines, uint32_t instruction)
{
	size_t index = vector_partition_point(lines, it->end <= instruction);

	return index < lines->count ? lines->items[index].line : 0;
}
