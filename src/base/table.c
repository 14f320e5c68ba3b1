#include "base/table.h"

#include <inttypes.h>
#include <stdio.h>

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

const char *cell_format(const struct cell *cell, enum column_type type, struct number_text *buffer)
{
	switch (cell->kind) {
	case CELL_TEXT:
		return cell->text;
	case CELL_INTEGER:
		snprintf(buffer->text, sizeof(buffer->text),
			 type == COLUMN_ADDRESS ? "0x%" PRIx64 : "%" PRId64, cell->integer);
		return buffer->text;
	case CELL_REAL:
		snprintf(buffer->text, sizeof(buffer->text),
			 type == COLUMN_PERCENT ? "%.2f" : "%.3f", cell->real);
		return buffer->text;
	default:
		return "";
	}
}

void table_free(struct table *table)
{
	vector_free(&table->rows);
	vector_free(&table->cells);
	intern_free(&table->texts);
}
