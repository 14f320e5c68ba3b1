/* How a list looks: which columns fit, and their cells. */
#include <math.h>
#include <stdio.h>

#include "ui/widgets/list.h"

#define GUTTER 1 /* for the tick */
#define GAP 2
#define NARROW_PANE 60 /* below this, gaps are halved */
#define LEAST_FRAMED_HEIGHT 4
#define LEAST_TEXT_WIDTH 12
#define ROOMY_NAME 48
#define LUXURY_RANK 6
#define MEASURED_ROWS 100 /* besides those on screen, so that scrolling seldom moves a column */

struct candidate {
	struct list_column plan;
	int index;
	int wanted; /* the width that would show every cell whole */
};

const char *list_cell_text(const struct cell *cell, enum column_type type,
			   struct number_text *buffer)
{
	if (cell->kind == CELL_INTEGER && (type == COLUMN_COUNT || type == COLUMN_REAL) &&
	    cell->integer >= 0)
		*buffer = text_grouped(cell->integer);
	else if (cell->kind == CELL_REAL)
		snprintf(buffer->text, sizeof(buffer->text),
			 type == COLUMN_PERCENT || fabs(cell->real) >= 10 ||
					 cell->real == round(cell->real) ?
				 "%.1f" :
				 "%.3f",
			 cell->real);
	else
		return cell_format(cell, type, buffer);
	return buffer->text;
}

/* What follows a function's name where that alone does not say which it is; else NULL. */
static char *mark_of(const struct table *table, size_t row, int column)
{
	if (strcmp(table->columns[column].name, "function") != 0)
		return NULL;
	const struct cell *cells = table_cells(table, row);
	int variant = table_find_column(table, "variant"),
	    inlined = table_find_column(table, "inlined");
	char *mark = NULL;

	if (variant >= 0 && cells[variant].kind == CELL_TEXT)
		text_append(&mark, "@%s", cells[variant].text);
	if (inlined >= 0 && cells[inlined].kind == CELL_TEXT)
		text_append(&mark, " [inlined]");
	return mark;
}

static int widest_cell(const struct list *list, int column, size_t first, size_t count)
{
	const struct table *table = &list->content.table;
	struct number_text buffer;
	int widest = 0;

	for (size_t row = first; row < MIN(first + count, table->rows.count); row++) {
		AUTO_FREE char *mark = mark_of(table, row, column);
		int width = text_width(mark ?: "") +
			    text_width(list_cell_text(&table_cells(table, row)[column],
						      table->columns[column].type, &buffer));

		widest = MAX(widest, width);
	}
	return widest;
}

static struct candidate measure_column(const struct list *list, struct list_column plan, int index)
{
	struct candidate candidate = { plan, index, plan.width };

	if (index < 0)
		return candidate;
	const struct column *column = &list->content.table.columns[index];
	int title = text_width(column->title);
	int first_rows = widest_cell(list, index, 0, MEASURED_ROWS);
	int shown_rows = widest_cell(list, index, list->top, list->rows.height);

	candidate.wanted = MAX(MAX(title, plan.width), MAX(first_rows, shown_rows));
	/* A column with nothing in it is the first to go, unless it is one of the main ones. */
	if (plan.rank > 1 && !first_rows && !shown_rows && list->content.table.rows.count)
		candidate.plan.rank = INT_MAX;
	/* A number is never cut. */
	candidate.plan.width =
		column->type == COLUMN_TEXT ?
			MAX(title, plan.width ?: MIN(candidate.wanted, LEAST_TEXT_WIDTH)) :
			candidate.wanted;
	return candidate;
}

static int gather_columns(const struct list *list, struct candidate *candidates)
{
	const struct table *table = &list->content.table;
	int count = 0;

	for (; !list->layout && count < MIN((int)table->column_count, LIST_MAX_COLUMNS); count++)
		candidates[count] = measure_column(
			list,
			(struct list_column){ .rank = count,
					      .share = table->columns[count].type == COLUMN_TEXT },
			count);
	for (const struct list_column *plan = list->layout; plan && plan->name; plan++) {
		int index = table_find_column(table, plan->name);

		if (!strcmp(plan->name, LIST_BAR) || !strcmp(plan->name, LIST_TREND))
			index = !strcmp(plan->name, LIST_BAR) ? PLACED_BAR : PLACED_TREND;
		else if (index < 0)
			continue;
		if (table->column_count)
			candidates[count++] = measure_column(list, *plan, index);
	}
	return count;
}

static int needed_width(const struct candidate *candidates, int count, int gap)
{
	int width = gap * (count - 1);

	for (int i = 0; i < count; i++)
		width += candidates[i].plan.width;
	return width;
}

/* How much wider the names would like to be before there is room for luxuries. */
static int wish_of_names(const struct candidate *candidates, int count)
{
	int wish = 0;

	for (const struct candidate *column = candidates; column < candidates + count; column++)
		if (!column->plan.rank)
			wish += MAX(MIN(column->wanted, ROOMY_NAME) - column->plan.width, 0);
	return wish;
}

/* Columns of rank 0 always stay, and are clipped if they must be. */
static int drop_columns(struct candidate *candidates, int count, int gap, int room)
{
	int wish = wish_of_names(candidates, count);

	while (count > 1) {
		int worst = 0;

		for (int i = 1; i < count; i++)
			if (candidates[i].plan.rank >= candidates[worst].plan.rank)
				worst = i;
		int rank = candidates[worst].plan.rank;

		if (!rank ||
		    needed_width(candidates, count, gap) + (rank >= LUXURY_RANK ? wish : 0) <= room)
			break;
		memmove(&candidates[worst], &candidates[worst + 1],
			(--count - worst) * sizeof(*candidates));
	}
	return count;
}

/* First to the columns that are still cut; then, with `regardless`, to all that take a share. */
static int hand_out(struct candidate *candidates, int count, int spare, bool regardless)
{
	for (int before = 0; spare > 0 && spare != before;) {
		before = spare;
		for (struct candidate *column = candidates; column < candidates + count; column++) {
			int more = MIN(column->plan.share, spare);

			if (!regardless)
				more = MIN(more, column->wanted - column->plan.width);
			column->plan.width += more;
			spare -= more;
		}
	}
	return spare;
}

static void place_columns(struct list *list)
{
	struct candidate candidates[LIST_MAX_COLUMNS];
	int room = list->rows.width - GUTTER - 1, x = list->rows.x + GUTTER;
	int gap = list->rows.width < NARROW_PANE ? GAP / 2 : GAP;
	int count = drop_columns(candidates, gather_columns(list, candidates), gap, room);
	int spare = hand_out(candidates, count, room - needed_width(candidates, count, gap), false);

	if (list->layout)
		hand_out(candidates, count, spare, true);
	for (int i = 0; i < count; i++) {
		list->placed[i] =
			(struct placed_column){ candidates[i].index, x, candidates[i].plan.width };
		x += candidates[i].plan.width + gap;
	}
	list->placed_count = count;
}

static enum fit fit_of(const struct column *column)
{
	if (column->type != COLUMN_TEXT)
		return FIT_RIGHT;
	return !strcmp(column->name, "function") || !strcmp(column->name, "code_of") ||
			       !strcmp(column->name, "path") ?
		       FIT_CUT_MIDDLE :
		       FIT_LEFT;
}

static void draw_heading(const struct list *list, struct pen pen)
{
	for (int i = 0; i < list->placed_count; i++) {
		const struct placed_column *placed = &list->placed[i];

		pen.x = placed->x;
		if (placed->index < 0) {
			pen_text(&pen, STYLE_DIM, placed->index == PLACED_TREND ? "Trend" : "");
			continue;
		}
		const struct column *column = &list->content.table.columns[placed->index];
		bool sorted = list->sort && !strcmp(list->sort, column->name);
		bool falling = list_sorts_downwards(list, column);

		pen_fit(&pen, sorted ? STYLE_STRONG : STYLE_DIM, column->title,
			column->type == COLUMN_TEXT ? text_width(column->title) : placed->width,
			fit_of(column));
		pen_text(&pen, STYLE_STRONG, !sorted ? "" : falling ? "▾" : "▴");
	}
}

enum style list_heat(double percent)
{
	if (percent >= 30)
		return STYLE_HOT;
	if (percent >= 10)
		return STYLE_WARM;
	return percent >= 1 ? STYLE_GOOD : STYLE_DIM;
}

static enum style style_of(const struct column *column, const struct cell *cell, bool leading)
{
	if (column->type == COLUMN_PERCENT && cell->kind == CELL_REAL && leading)
		return list_heat(cell->real);
	if (cell->kind == CELL_TEXT && cell->text[0] == '[')
		return STYLE_SPECIAL;
	if (column->type == COLUMN_ADDRESS || column->type == COLUMN_ID ||
	    !strcmp(column->name, "path") || !strcmp(column->name, "command"))
		return STYLE_DIM;
	return STYLE_PLAIN;
}

static void draw_trend(struct pen *pen, enum style style, const struct trend *trend)
{
	float peak = 0;

	array_for_each(part, trend->parts)
		peak = MAX(peak, *part);
	/* Never the full cell, so that the rows' graphs stay apart. */
	array_for_each(part, trend->parts)
		pen_level(pen, style, *part > 0 ? (int)lroundf(1 + 5 * *part / peak) : 0);
}

static bool is_ticked(const struct list *list, uint64_t key)
{
	return list->ticked && key_vector_find(list->ticked, key) < list->ticked->count;
}

/* The name gives way to its mark, as far as half of the room. */
static void draw_marked(struct pen *pen, enum style style, const char *name, const char *mark,
			int width)
{
	int end = MIN(pen->x + width, pen->right), room = end - pen->x;

	pen_shortened(pen, style, name, room - MIN(text_width(mark), room / 2));
	pen_fit(pen, style == STYLE_PLAIN ? STYLE_DIM : style, mark, end - pen->x, FIT_LEFT);
}

static void draw_row(const struct list *list, struct pen pen, size_t row, bool focused)
{
	const struct table *table = &list->content.table;
	const struct cell *cells = table_cells(table, row);
	bool lit = row == list->cursor && focused;
	bool resting = row == list->cursor && list->anchored;
	double percent = 0;
	struct pen background = pen;

	pen_repeat(&background, STYLE_CURSOR, " ", lit ? INT16_MAX : 0);
	if (is_ticked(list, table->rows.items[row].key))
		pen_text(&pen, lit ? STYLE_CURSOR : STYLE_GOOD, "✓");
	for (int i = 0; i < list->placed_count; i++) {
		const struct placed_column *placed = &list->placed[i];
		struct number_text buffer;

		pen.x = placed->x;
		if (placed->index == PLACED_BAR) {
			pen_bar(&pen, lit ? STYLE_CURSOR : list_heat(percent), percent / 100,
				placed->width);
		} else if (placed->index == PLACED_TREND) {
			bool small =
				cells[0].kind == CELL_REAL && list_heat(cells[0].real) == STYLE_DIM;

			draw_trend(&pen,
				   lit	 ? STYLE_CURSOR :
				   small ? STYLE_DIM :
					   STYLE_ACCENT,
				   load_trend(&list->content, row));
		} else {
			const struct column *column = &table->columns[placed->index];
			const struct cell *cell = &cells[placed->index];
			enum style style = style_of(column, cell, !i);
			AUTO_FREE char *mark = mark_of(table, row, placed->index);

			if (lit || (resting && column->type == COLUMN_TEXT && style == STYLE_PLAIN))
				style = lit ? STYLE_CURSOR : STYLE_RESTING_CURSOR;
			if (mark && cell->kind == CELL_TEXT)
				draw_marked(&pen, style, cell->text, mark, placed->width);
			/* Better none than the first digits of a number. */
			else if (column->type == COLUMN_TEXT || pen.x + placed->width <= pen.right)
				pen_fit(&pen, style, list_cell_text(cell, column->type, &buffer),
					placed->width, fit_of(column));
			percent = cell->kind == CELL_REAL ? cell->real : 0;
		}
	}
}

void list_scroll_to_cursor(struct list *list)
{
	size_t count = list->content.table.rows.count, height = MAX(list->rows.height, 1);

	list->top = MIN(list->top, list->cursor);
	if (list->cursor >= list->top + height)
		list->top = list->cursor + 1 - height;
	list->top = MIN(list->top, count - MIN(count, height));
}

static void draw_position(const struct list *list, const struct canvas *canvas, bool focused)
{
	size_t count = list->content.table.rows.count;
	struct pen pen = canvas_pen(canvas, list->area, list->area.height - 1);
	AUTO_FREE char *text = text_format(" %zu/%zu ", list->cursor + 1, count);

	pen.x = pen.right - 2 - text_width(text);
	if (count > (size_t)list->rows.height && pen.x > list->area.x)
		pen_text(&pen, focused ? STYLE_ACCENT : STYLE_DIM, text);
}

void list_draw(struct list *list, const struct canvas *canvas, struct rect area, bool focused)
{
	bool framed = area.height >= LEAST_FRAMED_HEIGHT;

	list->area = area;
	list->rows = framed ? canvas_box(canvas, area, list->title, focused) : area;
	struct rect heading = rect_take_top(&list->rows, list->rows.height > 1 && !list->bare);

	list_scroll_to_cursor(list);
	place_columns(list);
	draw_heading(list, canvas_pen(canvas, heading, 0));
	for (int i = 0; i < list->rows.height && list->top + i < list->content.table.rows.count;
	     i++)
		draw_row(list, canvas_pen(canvas, list->rows, i), list->top + i, focused);
	if (!list->content.table.rows.count && list->when_empty) {
		struct pen pen = canvas_pen(canvas, list->rows, 0);

		pen_text(&pen, STYLE_DIM, " ");
		pen_fit(&pen, STYLE_DIM, list->when_empty, list->rows.width, FIT_LEFT);
	}
	if (framed)
		draw_position(list, canvas, focused);
}
