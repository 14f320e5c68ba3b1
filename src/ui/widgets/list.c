/* A list's cursor, order and search. */
#include "ui/widgets/list.h"

#define WHEEL_ROWS 3

static size_t row_count(const struct list *list)
{
	return list->content.table.rows.count;
}

static void place_cursor(struct list *list)
{
	ptrdiff_t row = list->anchored ? table_find_row(&list->content.table, list->key) : -1;
	size_t last = row_count(list) - (row_count(list) > 0);

	if (row >= 0)
		list->cursor = row;
	else if (list->anchored)
		list->cursor = MIN(list->cursor, last);
	else
		list->cursor = list->follows_end ? last : 0;
}

static int compare_original_places(const void *a, const void *b)
{
	return COMPARE(((const struct table_row *)a)->first_cell,
		       ((const struct table_row *)b)->first_cell);
}

bool list_sorts_downwards(const struct list *list, const struct column *column)
{
	enum column_type type = column->type;

	return (type != COLUMN_TEXT && type != COLUMN_ID && type != COLUMN_ADDRESS) !=
	       list->reversed;
}

static void sort_rows(struct list *list)
{
	struct table *table = &list->content.table;
	int column = list->sort ? table_find_column(table, list->sort) : -1;

	if (column >= 0)
		table_sort(table, column, list_sorts_downwards(list, &table->columns[column]));
	place_cursor(list);
}

void list_set_load(struct list *list, struct load load)
{
	load_free(&list->content);
	list->content = load;
	sort_rows(list);
}

void list_set_table(struct list *list, struct table table)
{
	list_set_load(list, (struct load){ table });
}

void list_set_column_title(struct list *list, const char *column, const char *title)
{
	struct table *table = &list->content.table;
	int index = table_find_column(table, column);

	if (index < 0)
		return;
	if (table->columns != list->retitled) {
		list->retitled =
			memory_resize(list->retitled, table->column_count, sizeof(*list->retitled));
		table->columns = memcpy(list->retitled, table->columns,
					table->column_count * sizeof(*list->retitled));
	}
	list->retitled[index].title = title;
}

void list_set_title(struct list *list, const char *format, ...)
{
	free(list->title);
	list->title = TEXT_FORMAT_ARGUMENTS(format);
}

void list_free(struct list *list)
{
	load_free(&list->content);
	free(list->retitled);
	list->retitled = NULL;
	free(list->title);
	list->title = NULL;
}

bool list_current(const struct list *list, uint64_t *key)
{
	if (row_count(list))
		*key = list->content.table.rows.items[list->cursor].key;
	return row_count(list);
}

void list_anchor(struct list *list, uint64_t key)
{
	list->anchored = true;
	list->key = key;
	place_cursor(list);
}

void list_release(struct list *list)
{
	list->anchored = false;
	place_cursor(list);
}

void list_move_to(struct list *list, ptrdiff_t row)
{
	if (!row_count(list))
		return;
	list->cursor = CLAMP(row, 0, (ptrdiff_t)row_count(list) - 1);
	list->key = list->content.table.rows.items[list->cursor].key;
	list->anchored = !list->follows_end || list->cursor + 1 < row_count(list);
}

static void sort_by(struct list *list, int column, bool reversed)
{
	list->sort = list->content.table.columns[column].name;
	list->reversed = reversed;
	vector_sort(&list->content.table.rows, compare_original_places);
	sort_rows(list);
}

/* Steps through the columns that are on screen. With step 0, reverses the order. */
static void change_sort(struct list *list, int step)
{
	const struct table *table = &list->content.table;
	int sorted = list->sort ? table_find_column(table, list->sort) : -1;
	int count = list->placed_count, at = 0;

	if (!count || list->bare)
		return;
	for (int i = 0; i < count; i++)
		if (sorted >= 0 && list->placed[i].index == sorted)
			at = i;
	do
		at = (at + step + count) % count;
	while (step && list->placed[at].index < 0);
	if (list->placed[at].index >= 0 && (size_t)list->placed[at].index < table->column_count)
		sort_by(list, list->placed[at].index, !step && !list->reversed);
}

bool list_request(struct list *list, enum request request)
{
	ptrdiff_t cursor = (ptrdiff_t)list->cursor, page = MAX(list->rows.height - 1, 1);

	if (request == REQUEST_UP || request == REQUEST_DOWN)
		list_move_to(list, cursor + (request == REQUEST_UP ? -1 : 1));
	else if (request == REQUEST_PAGE_UP || request == REQUEST_PAGE_DOWN)
		list_move_to(list, cursor + (request == REQUEST_PAGE_UP ? -page : page));
	else if (request == REQUEST_FIRST || request == REQUEST_LAST)
		list_move_to(list, request == REQUEST_FIRST ? 0 : PTRDIFF_MAX);
	else if (request == REQUEST_SORT_LEFT || request == REQUEST_SORT_RIGHT)
		change_sort(list, request == REQUEST_SORT_LEFT ? -1 : 1);
	else if (request == REQUEST_INVERT)
		change_sort(list, 0);
	else
		return false;
	return true;
}

static void click_heading(struct list *list, int x)
{
	for (int i = 0; i < list->placed_count; i++) {
		const struct placed_column *column = &list->placed[i];

		if (column->index < 0 || x < column->x || x > column->x + column->width)
			continue;
		bool again = list->sort == list->content.table.columns[column->index].name;

		sort_by(list, column->index, again && !list->reversed);
	}
}

bool list_mouse(struct list *list, struct input input)
{
	size_t row = list->top + (input.y - list->rows.y), before = list->cursor;

	if (input.key == KEY_CODE_WHEEL_UP || input.key == KEY_CODE_WHEEL_DOWN)
		list_move_to(list,
			     (ptrdiff_t)before +
				     (input.key == KEY_CODE_WHEEL_UP ? -WHEEL_ROWS : WHEEL_ROWS));
	if (input.key != KEY_CODE_PRESS)
		return false;
	if (input.y == list->rows.y - 1 && !list->bare)
		click_heading(list, input.x);
	if (!rect_contains(list->rows, input.x, input.y) || row >= row_count(list))
		return false;
	bool again = list->anchored && row == before;

	list_move_to(list, (ptrdiff_t)row);
	return again;
}

enum match {
	NO_MATCH,
	IN_OTHER_COLUMN,
	IN_NAME,
	AT_START_OF_NAME,
	WHOLE_NAME
};

/* A row's name is its first text. Process and thread ids can be searched for too. */
static enum match match_row(const struct table *table, size_t row, const char *wanted)
{
	bool is_name = true;

	for (size_t i = 0; i < table->column_count; i++) {
		enum column_type type = table->columns[i].type;
		struct number_text buffer;

		if (type != COLUMN_TEXT && type != COLUMN_ID)
			continue;
		const char *text = cell_format(&table_cells(table, row)[i], type, &buffer);
		const char *found = strcasestr(text, wanted);
		size_t length = strlen(wanted);

		if (found == text && (is_name || type == COLUMN_ID))
			return !text[length] || text[length] == '(' ? WHOLE_NAME : AT_START_OF_NAME;
		if (found)
			return is_name ? IN_NAME : IN_OTHER_COLUMN;
		is_name &= type != COLUMN_TEXT;
	}
	return NO_MATCH;
}

bool list_search(struct list *list, const char *text, int direction)
{
	size_t count = row_count(list), best_row = 0;
	enum match best = NO_MATCH;

	for (size_t i = 0; i < count && best != WHOLE_NAME && !(direction && best); i++) {
		size_t row = i;

		if (direction)
			row = (direction > 0 ? list->cursor + 1 + i :
					       list->cursor + count - 1 - i) %
			      count;
		enum match match = match_row(&list->content.table, row, text);

		if (match > best) {
			best = match;
			best_row = row;
		}
	}
	if (best)
		list_anchor(list, list->content.table.rows.items[best_row].key);
	return best;
}
