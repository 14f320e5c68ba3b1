#include "base/table.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#define LARGEST_PLAIN_REAL 1e15

struct cell table_text(struct table *table, const char *format, ...)
{
	AUTO_FREE char *text = TEXT_FORMAT_ARGUMENTS(format);

	return cell_text(intern_copy(&table->texts, text_make_safe(text)));
}

struct cell *table_add_row(struct table *table, uint64_t key)
{
	size_t first = table->cells.count;

	vector_push(&table->rows, (struct table_row){ key, first });
	vector_extend(&table->cells, first + table->column_count, 0);
	return &table->cells.items[first];
}

int table_find_column(const struct table *table, const char *name)
{
	for (size_t i = 0; i < table->column_count; i++)
		if (!strcmp(table->columns[i].name, name))
			return (int)i;
	return -1;
}

ptrdiff_t table_find_row(const struct table *table, uint64_t key)
{
	vector_for_each(row, &table->rows)
		if (row->key == key)
			return row - table->rows.items;
	return -1;
}

struct order {
	const struct cell *column; /* the first row's cell in the sort column */
	enum column_type type;
	int direction;
};

static int compare_cells(const struct cell *a, const struct cell *b, const struct order *order)
{
	if (a->kind != b->kind)
		return COMPARE(b->kind, a->kind);
	switch (a->kind) {
	case CELL_TEXT:
		return order->direction > 0 ? strcasecmp(a->text, b->text) :
					      strcasecmp(b->text, a->text);
	case CELL_INTEGER:
		if (order->type == COLUMN_ADDRESS)
			return order->direction *
			       COMPARE((uint64_t)a->integer, (uint64_t)b->integer);
		return order->direction * COMPARE(a->integer, b->integer);
	case CELL_REAL:
		return order->direction * COMPARE(a->real, b->real);
	default:
		return 0;
	}
}

/* A merge sort, because qsort does not promise to keep equal rows in order. */
static void merge(const struct table_row *in, struct table_row *out, size_t middle, size_t count,
		  const struct order *order)
{
	size_t left = 0, right = middle;

	while (left < middle || right < count) {
		bool take_left = right == count ||
				 (left < middle &&
				  compare_cells(order->column + in[left].first_cell,
						order->column + in[right].first_cell, order) <= 0);

		*out++ = in[take_left ? left++ : right++];
	}
}

void table_sort(struct table *table, size_t column, bool descending)
{
	size_t count = table->rows.count;

	if (count < 2)
		return;
	struct order order = { table->cells.items + column, table->columns[column].type,
			       descending ? -1 : 1 };
	struct table_row *in = table->rows.items;
	struct table_row *out = memory_resize(NULL, table->rows.capacity, sizeof(*out));

	for (size_t run = 1; run < count; run *= 2) {
		struct table_row *merged = out;

		for (size_t at = 0; at < count; at += 2 * run)
			merge(in + at, out + at, MIN(run, count - at), MIN(2 * run, count - at),
			      &order);
		out = in;
		in = merged;
	}
	table->rows.items = in;
	free(out);
}

/* `scaled` is the number times ten for each decimal. printf was most of a large report's time. */
static const char *format_decimal(int64_t scaled, int decimals, struct number_text *buffer)
{
	char digits[sizeof(buffer->text)], *first = digits + sizeof(digits);
	uint64_t rest = scaled < 0 ? -(uint64_t)scaled : (uint64_t)scaled;

	*--first = '\0';
	for (int place = 0; rest || place <= decimals; place++, rest /= 10) {
		if (place && place == decimals)
			*--first = '.';
		*--first = (char)('0' + rest % 10);
	}
	if (scaled < 0)
		*--first = '-';
	return memcpy(buffer->text, first, digits + sizeof(digits) - first);
}

const char *cell_format(const struct cell *cell, enum column_type type, struct number_text *buffer)
{
	if (cell->kind == CELL_TEXT || cell->kind == CELL_EMPTY)
		return cell->kind == CELL_TEXT ? cell->text : "";
	if (cell->kind == CELL_INTEGER && type != COLUMN_ADDRESS)
		return format_decimal(cell->integer, 0, buffer);
	if (cell->kind == CELL_INTEGER)
		snprintf(buffer->text, sizeof(buffer->text), "0x%" PRIx64, cell->integer);
	else if (!(fabs(cell->real) < LARGEST_PLAIN_REAL))
		snprintf(buffer->text, sizeof(buffer->text), "%g", cell->real);
	else if (type == COLUMN_RATIO && cell->real > 0 && cell->real < 1)
		snprintf(buffer->text, sizeof(buffer->text), "%#.3g", cell->real);
	else if (type == COLUMN_PERCENT)
		format_decimal(llround(cell->real * 100), 2, buffer);
	else
		format_decimal(llround(cell->real * 1000), 3, buffer);
	return buffer->text;
}

void table_free(struct table *table)
{
	vector_free(&table->rows);
	vector_free(&table->cells);
	intern_free(&table->texts);
}
