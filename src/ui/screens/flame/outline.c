/* The call tree as an outline: a row for each frame, which opens to show its children. */
#include "profile/query/call_graph.h"
#include "ui/screens/flame/flame.h"

/* From the roots, a frame with this share of the zoom starts open. */
#define OPEN_SHARE 0.05
#define PERCENT_WIDTH 7
#define BAR_WIDTH 10
#define BINARY_WIDTH 16
#define NAME_WIDTH 36 /* that indenting leaves, where there is that much */
#define ROOMY_WIDTH 100
#define NARROW_WIDTH 50
#define INDENT 2

static bool is_open(const struct flame_screen *flame, uint32_t frame)
{
	const struct flame_tree *tree = &flame->tree;
	const struct flame_frame *it = flame_frame(tree, frame);
	uint32_t chosen = map64_get(&flame->outline.opened, it->key);

	if (frame == flame->zoom)
		return true;
	if (chosen != NO_ID)
		return chosen;
	if (it->total.weight == flame_frame(tree, it->parent)->total.weight)
		return true;
	return tree->direction == FLAME_FROM_ROOTS &&
	       (double)it->total.weight >=
		       OPEN_SHARE * (double)flame_frame(tree, flame->zoom)->total.weight;
}

static void list_rows(struct flame_screen *flame)
{
	struct flame_outline *outline = &flame->outline;
	AUTO_VECTOR id_vector pending = { 0 };

	outline->rows.count = outline->cursor = 0;
	if (!flame_is_within(&flame->tree, flame->cursor, flame->zoom))
		flame_move_to(flame, flame->zoom);
	/* The way to the cursor opens, and stays so when the cursor leaves. */
	for (uint32_t frame = flame->cursor; frame != flame->zoom;) {
		frame = flame_frame(&flame->tree, frame)->parent;
		map64_set(&outline->opened, flame_frame(&flame->tree, frame)->key, true);
	}
	vector_push(&pending, flame->zoom);
	while (pending.count) {
		uint32_t frame = pending.items[--pending.count];

		if (frame == flame->cursor)
			outline->cursor = outline->rows.count;
		vector_push(&outline->rows, frame);
		if (!is_open(flame, frame))
			continue;
		for (struct flame_range rest = flame_children(&flame->tree, frame);
		     rest.end > rest.first; rest.end--)
			vector_push(&pending, rest.end - 1);
	}
}

/* From the leaves, only the first frames are the ones that were executing. */
static bool has_self(const struct flame_screen *flame, uint32_t frame)
{
	uint32_t depth = flame_frame(&flame->tree, frame)->depth;

	return flame->tree.direction == FLAME_FROM_ROOTS ? depth > 0 : depth == 1;
}

static struct cell self_share(const struct app *app, struct flame_screen *flame, uint32_t frame)
{
	return has_self(flame, frame) ?
		       selection_share(&app->selection, flame_self(&flame->tree, frame)) :
		       cell_empty();
}

struct table flame_outline_table(const struct app *app, struct screen *screen)
{
	static const struct column columns[] = {
		{ "depth", "Depth", COLUMN_COUNT },
		{ "total_pct", "Total%", COLUMN_PERCENT },
		{ "load_pct", "Load%", COLUMN_PERCENT },
		{ "total", "Total", COLUMN_REAL },
		{ "total_samples", "Total Samples", COLUMN_COUNT },
		FUNCTION_COLUMNS,
	};
	struct flame_screen *flame = flame_of(screen);
	struct table table = TABLE_OF(columns);

	list_rows(flame);
	vector_for_each(row, &flame->outline.rows) {
		struct flame_frame frame = *flame_frame(&flame->tree, *row);

		if (*row == FLAME_ROOT)
			continue;
		struct cell *cells = table_add_row(&table, frame.key);

		*cells++ = cell_integer(frame.depth);
		*cells++ = selection_share(&app->selection, frame.total.weight);
		*cells++ = self_share(app, flame, *row);
		*cells++ = selection_in_unit(&app->selection, frame.total.weight);
		*cells++ = cell_integer((int64_t)frame.total.samples);
		function_cells(app->profile, frame.function, cells);
	}
	return table;
}

/* The widths of the columns that a narrow screen does without, and how rows are indented. */
struct layout {
	int bar, self, name, binary;
	uint32_t least_depth, most_depth;
};

static uint32_t row_depth(const struct flame_screen *flame, size_t row)
{
	return flame_frame(&flame->tree, flame->outline.rows.items[row])->depth;
}

static struct layout make_layout(const struct flame_screen *flame)
{
	const struct flame_outline *outline = &flame->outline;
	int width = flame->rows.width;
	struct layout layout = {
		.bar = width >= ROOMY_WIDTH ? BAR_WIDTH + 1 : 0,
		.self = width >= NARROW_WIDTH ? PERCENT_WIDTH : 0,
		.binary = width >= NARROW_WIDTH ? MAX(width / 6, BINARY_WIDTH - 4) : 0,
		.least_depth = UINT32_MAX,
	};

	layout.name = width - PERCENT_WIDTH - layout.bar - layout.self - layout.binary - 2;
	uint32_t levels = MAX(layout.name - NAME_WIDTH, layout.name / 3) / INDENT;
	uint32_t cursor = row_depth(flame, outline->cursor);

	for (size_t row = outline->top;
	     row < MIN(outline->top + flame->rows.height, outline->rows.count); row++)
		layout.least_depth = MIN(layout.least_depth, row_depth(flame, row));
	/* Deep rows slide left, as far as the cursor needs. */
	layout.least_depth = MAX(layout.least_depth, cursor - MIN(cursor, levels));
	layout.most_depth = layout.least_depth + MAX(layout.name - NAME_WIDTH / 3, 0) / INDENT;
	return layout;
}

static void draw_percent(struct pen *pen, enum style style, struct cell cell, int width)
{
	struct number_text buffer;

	pen_fit(pen, style, list_cell_text(&cell, COLUMN_PERCENT, &buffer), width, FIT_RIGHT);
}

static const char *sign_of(struct flame_screen *flame, uint32_t frame)
{
	struct flame_range children = flame_children(&flame->tree, frame);

	if (children.first == children.end)
		return "  ";
	return is_open(flame, frame) ? "- " : "+ ";
}

static void draw_row(struct app *app, struct flame_screen *flame, const struct layout *layout,
		     uint32_t frame, struct pen pen)
{
	struct flame_frame it = *flame_frame(&flame->tree, frame);
	struct cell total = selection_share(&app->selection, it.total.weight);
	bool lit = frame == flame->cursor;
	enum style plain = lit ? STYLE_CURSOR : STYLE_PLAIN, dim = lit ? plain : STYLE_DIM;
	enum style heat = lit ? plain : list_heat(total.real);
	uint32_t depth = CLAMP(it.depth, layout->least_depth, layout->most_depth);
	struct pen background = pen;

	pen_repeat(&background, plain, " ", INT16_MAX);
	draw_percent(&pen, heat, total, PERCENT_WIDTH);
	if (layout->bar) {
		pen.x++;
		pen_bar(&pen, heat, total.real / 100, BAR_WIDTH);
	}
	draw_percent(&pen, plain, self_share(app, flame, frame), layout->self);
	pen.x++;
	int end = pen.x + layout->name;

	pen.x += (int)(depth - layout->least_depth) * INDENT;
	/* A row that is not at its true depth says which way that lies. */
	pen_text(&pen, dim, it.depth < depth ? "←" : it.depth > depth ? "→" : " ");
	pen_text(&pen, dim, sign_of(flame, frame));
	AUTO_FREE char *name = flame_name_within(app, flame, frame, end - pen.x);

	pen_shortened(&pen, !lit && flame_is_match(flame, frame) ? STYLE_MATCH : plain, name,
		      end - pen.x);
	pen.x = end + 1;
	if (frame != FLAME_ROOT)
		pen_shortened(
			&pen, dim,
			profile_binary_label(app->profile,
					     profile_function_binary(app->profile, it.function)),
			layout->binary);
}

static void draw_heading(const struct app *app, const struct layout *layout, struct pen pen)
{
	pen_fit(&pen, STYLE_DIM, "Total%", PERCENT_WIDTH, FIT_RIGHT);
	pen.x += layout->bar;
	pen_fit(&pen, STYLE_DIM, selection_share_title(&app->selection), layout->self, FIT_RIGHT);
	pen_fit(&pen, STYLE_DIM, "  Function", layout->name + 2, FIT_LEFT);
	pen_fit(&pen, STYLE_DIM, "In Binary", layout->binary, FIT_LEFT);
}

static void draw(struct app *app, struct flame_screen *flame, struct rect area, struct pen border)
{
	struct flame_outline *outline = &flame->outline;
	struct rect heading = rect_take_top(&area, area.height > 2);
	size_t height = area.height;

	flame->rows = area;
	list_rows(flame);
	if (!height)
		return;
	outline->top = CLAMP(outline->top, outline->cursor - MIN(outline->cursor, height - 1),
			     outline->cursor);
	outline->top = MIN(outline->top, outline->rows.count - MIN(outline->rows.count, height));
	struct layout layout = make_layout(flame);
	AUTO_FREE char *position =
		text_format(" %zu/%zu ", outline->cursor + 1, outline->rows.count);

	draw_heading(app, &layout, canvas_pen(&app->canvas, heading, 0));
	for (size_t i = 0; i < height && outline->top + i < outline->rows.count; i++)
		draw_row(app, flame, &layout, outline->rows.items[outline->top + i],
			 canvas_pen(&app->canvas, area, (int)i));
	border.x = MAX(border.x, border.right - text_width(position));
	pen_text(&border, STYLE_ACCENT, outline->rows.count > height ? position : "");
}

static void move_by(struct flame_screen *flame, ptrdiff_t rows)
{
	struct flame_outline *outline = &flame->outline;

	outline->cursor =
		CLAMP((ptrdiff_t)outline->cursor + rows, 0, (ptrdiff_t)outline->rows.count - 1);
	flame_move_to(flame, outline->rows.items[outline->cursor]);
}

/* Past the rows that are under the cursor's, or under the one before it. */
static void skip_deeper_rows(struct flame_screen *flame, ptrdiff_t step)
{
	size_t cursor = flame->outline.cursor;

	for (size_t row = cursor + step; row < flame->outline.rows.count; row += step) {
		if (row_depth(flame, row) <= row_depth(flame, cursor)) {
			move_by(flame, (ptrdiff_t)(row - cursor));
			return;
		}
	}
}

static bool take_request(struct flame_screen *flame, enum request request)
{
	ptrdiff_t page = MAX(flame->rows.height - 1, 1);

	list_rows(flame);
	if (request == REQUEST_UP || request == REQUEST_DOWN)
		move_by(flame, request == REQUEST_UP ? -1 : 1);
	else if (request == REQUEST_PAGE_UP || request == REQUEST_PAGE_DOWN)
		move_by(flame, request == REQUEST_PAGE_UP ? -page : page);
	else if (request == REQUEST_FIRST || request == REQUEST_LAST)
		move_by(flame, request == REQUEST_FIRST ? INT32_MIN : INT32_MAX);
	else if (request == REQUEST_NEXT_PANE || request == REQUEST_SORT_RIGHT)
		skip_deeper_rows(flame, 1);
	else if (request == REQUEST_PREVIOUS_PANE || request == REQUEST_SORT_LEFT)
		skip_deeper_rows(flame, -1);
	else if (request == REQUEST_ENTER)
		map64_set(&flame->outline.opened, flame_frame(&flame->tree, flame->cursor)->key,
			  !is_open(flame, flame->cursor));
	else
		return false;
	return true;
}

static uint32_t frame_at(const struct flame_screen *flame, UNUSED int x, int y)
{
	size_t row = flame->outline.top + y - flame->rows.y;

	return row < flame->outline.rows.count ? flame->outline.rows.items[row] : NO_ID;
}

static const struct hint hints[] = {
	{ REQUEST_HELP, "Help" },	{ REQUEST_SEARCH, "Search" },
	{ REQUEST_ENTER, "Open" },	{ REQUEST_PICK, "Zoom" },
	{ REQUEST_VIEW, "Graph" },	{ REQUEST_INVERT, "Invert" },
	{ REQUEST_CALLS, "Calls" },	{ REQUEST_BACK, "Back" },
	{ REQUEST_NEXT_PANE, "Next" },	{ REQUEST_EARLIER, "Time" },
	{ REQUEST_PAUSE, "Pause" },	{ REQUEST_SOURCE, "Source" },
	{ REQUEST_MEASURE, "Measure" }, { REQUEST_EXPORT, "Export" },
	{ REQUEST_QUIT, "Quit" },	{ 0 },
};

const struct flame_view flame_outline_view = { "Call tree", draw, take_request, frame_at, hints };
