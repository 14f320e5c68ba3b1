/* The flame graph. It hangs from its root, so that down is deeper. */
#include <math.h>

#include "ui/screens/flame/flame.h"

#define LEAST_NAMED_WIDTH 3
#define MOST_IN_LEGEND 8

static const struct flame_frame *frame_of(const struct flame_screen *flame, uint32_t frame)
{
	return flame_frame(&flame->tree, frame);
}

/* The column at which so much weight lies to the left. */
static int column_at(const struct flame_screen *flame, uint64_t offset)
{
	const struct flame_frame *zoom = frame_of(flame, flame->zoom);

	return (int)lround((double)(offset - zoom->offset) / (double)zoom->total.weight *
			   flame->rows.width);
}

static struct flame_box box_of(const struct flame_screen *flame, uint32_t frame)
{
	const struct flame_frame *it = frame_of(flame, frame);
	int x = column_at(flame, it->offset), end = column_at(flame, it->offset + it->total.weight);

	return (struct flame_box){ frame, MIN(x, flame->rows.width - 1), MAX(end - x, 1) };
}

static bool is_wide_enough(const struct flame_screen *flame, uint32_t frame)
{
	return (double)frame_of(flame, frame)->total.weight * flame->rows.width >=
	       (double)frame_of(flame, flame->zoom)->total.weight;
}

static void add_crumbs(struct flame_screen *flame, struct flame_range frames)
{
	const struct flame_frame *last = frame_of(flame, frames.end - 1);
	int x = column_at(flame, frame_of(flame, frames.first)->offset);
	int width = column_at(flame, last->offset + last->total.weight) - x;

	if (width)
		vector_push(&flame->graph.boxes, (struct flame_box){ frames.first, x, width,
								     frames.end - frames.first });
}

/* Lists the zoom's frame and the boxes under it, down to a depth. Returns the deepest's. */
static uint32_t lay_out(struct flame_screen *flame, uint32_t last_depth)
{
	struct flame_graph *graph = &flame->graph;

	graph->boxes.count = 0;
	vector_push(&graph->boxes, box_of(flame, flame->zoom));
	for (size_t i = 0; i < graph->boxes.count; i++) {
		struct flame_box box = graph->boxes.items[i];

		if (box.crumbs || frame_of(flame, box.frame)->depth >= last_depth)
			continue;
		struct flame_range rest = flame_children(&flame->tree, box.frame);

		for (; rest.first < rest.end && is_wide_enough(flame, rest.first); rest.first++)
			vector_push(&graph->boxes, box_of(flame, rest.first));
		if (rest.first < rest.end)
			add_crumbs(flame, rest);
	}
	return frame_of(flame, vector_last(&graph->boxes)->frame)->depth;
}

/* Keeps some rows in sight on either side of the cursor. Returns whether more lie below. */
static bool scroll_to_cursor(struct flame_screen *flame)
{
	int height = flame->rows.height, cursor = (int)frame_of(flame, flame->cursor)->depth;
	int zoom = (int)frame_of(flame, flame->zoom)->depth;
	int top = MAX((int)flame->graph.top, zoom - 1);

	top = CLAMP(top, MAX(cursor + height / 3 + 1 - height, 0), MAX(cursor - height / 6, 0));
	int deepest = (int)lay_out(flame, top + height);

	flame->graph.top = CLAMP(MAX(deepest, cursor) + 1 - height, 0, top);
	return deepest >= top + height;
}

static uint32_t binary_of(const struct app *app, const struct flame_screen *flame, uint32_t frame)
{
	return frame == FLAME_ROOT ?
		       NO_BINARY :
		       profile_function_binary(app->profile, frame_of(flame, frame)->function);
}

/* Binaries get their colours as they come into sight, so the few that matter all differ. */
static enum style colour_of(const struct app *app, struct flame_graph *graph, uint32_t binary,
			    bool paler)
{
	uint32_t index = 0;

	if (binary == NO_BINARY)
		return STYLE_FRAME_GREY;
	if (profile_binary_kind(app->profile, binary) == BINARY_KERNEL)
		return STYLE_FRAME_KERNEL + paler;
	while (index < graph->binaries.count && graph->binaries.items[index] != binary)
		index++;
	if (index == graph->binaries.count)
		vector_push(&graph->binaries, binary);
	return STYLE_FRAME_FIRST + 2 * index % (STYLE_FRAME_LAST + 1 - STYLE_FRAME_FIRST) + paler;
}

static struct pen pen_of(const struct app *app, const struct flame_screen *flame,
			 struct flame_box box)
{
	int row = (int)frame_of(flame, box.frame)->depth - (int)flame->graph.top;
	struct pen pen = canvas_pen(&app->canvas, flame->rows, row);

	pen.x += box.x;
	pen.right = MIN(pen.right, pen.x + box.width);
	return pen;
}

/* As much of them is lit as leads to matches. */
static void draw_crumbs(const struct flame_screen *flame, struct flame_box box, struct pen pen)
{
	AUTO_FREE char *label = text_format(" %s ", text_counted(box.crumbs, "narrow frame").text);
	double matched = 0;

	for (uint32_t i = 0; flame->search && i < box.crumbs; i++)
		matched +=
			(double)flame_matches_under(&flame->matches, &flame->tree, box.frame + i);
	pen_repeat(&pen, STYLE_MATCH, "░",
		   (int)ceil(matched / (double)frame_of(flame, flame->zoom)->total.weight *
			     flame->rows.width));
	int spare = pen.right - pen.x - text_width(label);

	pen_repeat(&pen, STYLE_DIM, "░", spare / 2);
	pen_text(&pen, STYLE_DIM, spare >= 2 ? label : "");
	pen_repeat(&pen, STYLE_DIM, "░", box.width);
}

static void draw_box(struct app *app, struct flame_screen *flame, struct flame_box box)
{
	struct pen pen = pen_of(app, flame, box);
	bool above_zoom = frame_of(flame, box.frame)->depth < frame_of(flame, flame->zoom)->depth;
	bool bracketed = !app->canvas.colour && box.width > 1;
	enum style style = STYLE_DIM;

	if (pen.x >= pen.right)
		return;
	if (box.crumbs) {
		draw_crumbs(flame, box, pen);
		return;
	}
	if (box.frame == flame->cursor)
		style = STYLE_CURSOR;
	else if (flame_is_match(flame, box.frame))
		style = STYLE_MATCH;
	else if (!above_zoom)
		style = colour_of(app, &flame->graph, binary_of(app, flame, box.frame),
				  frame_of(flame, box.frame)->depth % 2);
	int room = box.width - 1 - bracketed;
	AUTO_FREE char *name = room >= LEAST_NAMED_WIDTH ?
				       flame_name_within(app, flame, box.frame, room) :
				       flame_name(app, flame, box.frame);

	pen_text(&pen, style, bracketed ? "[" : "▏");
	pen_fit(&pen, style, room >= LEAST_NAMED_WIDTH || text_width(name) <= room ? name : "",
		room, FIT_LEFT);
	pen_text(&pen, style, "]");
}

static void draw_legend(const struct app *app, struct flame_screen *flame, struct pen pen)
{
	AUTO_VECTOR id_vector listed = { 0 };

	vector_for_each(box, &flame->graph.boxes) {
		uint32_t binary = binary_of(app, flame, box->frame);
		uint32_t row = frame_of(flame, box->frame)->depth - flame->graph.top;
		const char *name = profile_binary_name(app->profile, binary);

		if (box->crumbs || binary == NO_BINARY || row >= (uint32_t)flame->rows.height ||
		    id_vector_contains(&listed, binary))
			continue;
		if (listed.count == MOST_IN_LEGEND || pen.x + text_width(name) + 3 > pen.right)
			break;
		vector_push(&listed, binary);
		pen_format(&pen, colour_of(app, &flame->graph, binary, false), " %s ", name);
		pen.x++;
	}
}

static void draw_border(const struct app *app, struct flame_screen *flame, struct pen pen,
			bool more_below)
{
	AUTO_FREE char *hidden = text_copy(more_below ? " ▾ more " : "");

	if (flame->graph.top)
		text_append(&hidden, " ▴ %u ", flame->graph.top);
	struct pen end = pen;

	end.x = pen.right = MAX(pen.x, pen.right - text_width(hidden));
	pen_text(&end, STYLE_ACCENT, hidden);
	if (app->canvas.colour)
		draw_legend(app, flame, pen);
}

static void draw(struct app *app, struct flame_screen *flame, struct rect area, struct pen border)
{
	flame->rows = area;
	if (!area.width || !area.height)
		return;
	bool more_below = scroll_to_cursor(flame);

	for (uint32_t frame = flame->zoom; frame != FLAME_ROOT;) {
		frame = frame_of(flame, frame)->parent;
		draw_box(app, flame, (struct flame_box){ frame, 0, area.width });
	}
	vector_for_each(box, &flame->graph.boxes)
		draw_box(app, flame, *box);
	/* The way to the cursor shows, however narrow it is. */
	for (uint32_t frame = flame->cursor; !is_wide_enough(flame, frame);
	     frame = frame_of(flame, frame)->parent)
		draw_box(app, flame, box_of(flame, frame));
	draw_border(app, flame, border, more_below);
}

/* Down goes towards the zoom, else back where the cursor came from, else to the largest. */
static uint32_t frame_below(struct flame_screen *flame, uint32_t frame)
{
	struct flame_tree *tree = &flame->tree;
	uint32_t depth = frame_of(flame, frame)->depth + 1;
	bool above_zoom = depth <= frame_of(flame, flame->zoom)->depth;
	uint32_t known =
		flame_follow(tree, above_zoom ? &flame->zoom_path : &flame->cursor_path, depth);
	struct flame_range children = flame_children(tree, frame);

	if (known >= children.first && known < children.end)
		return known;
	return children.first < children.end ? children.first : frame;
}

static uint32_t frame_rows_away(struct flame_screen *flame, int rows)
{
	uint32_t frame = flame->cursor;

	for (; rows < 0 && frame != FLAME_ROOT; rows++)
		frame = frame_of(flame, frame)->parent;
	for (uint32_t before = NO_ID; rows > 0 && frame != before; rows--) {
		before = frame;
		frame = frame_below(flame, frame);
	}
	return frame;
}

/* The next box of the cursor's row, and round again. */
static uint32_t frame_beside(const struct flame_screen *flame, bool to_the_right)
{
	const struct flame_frame *cursor = frame_of(flame, flame->cursor);
	uint32_t nearest = flame->cursor;
	uint64_t least = UINT64_MAX;

	vector_for_each(box, &flame->graph.boxes) {
		const struct flame_frame *other = frame_of(flame, box->frame);
		/* Unsigned, so those on the other side are the farthest. */
		uint64_t distance = to_the_right ? other->offset - cursor->offset :
						   cursor->offset - other->offset;

		if (other->depth == cursor->depth && distance && distance <= least) {
			least = distance;
			nearest = box->frame;
		}
	}
	return nearest;
}

static bool take_request(struct flame_screen *flame, enum request request)
{
	int page = MAX(flame->rows.height - 1, 1);

	if (request == REQUEST_UP || request == REQUEST_DOWN)
		flame_move_to(flame, frame_rows_away(flame, request == REQUEST_UP ? -1 : 1));
	else if (request == REQUEST_PAGE_UP || request == REQUEST_PAGE_DOWN)
		flame_move_to(flame,
			      frame_rows_away(flame, request == REQUEST_PAGE_UP ? -page : page));
	else if (request == REQUEST_FIRST || request == REQUEST_LAST)
		flame_move_to(flame,
			      frame_rows_away(flame, request == REQUEST_FIRST ? INT_MIN : INT_MAX));
	else if (request == REQUEST_NEXT_PANE || request == REQUEST_SORT_RIGHT)
		flame_move_to(flame, frame_beside(flame, true));
	else if (request == REQUEST_PREVIOUS_PANE || request == REQUEST_SORT_LEFT)
		flame_move_to(flame, frame_beside(flame, false));
	else if (request == REQUEST_ENTER)
		flame_zoom_in(flame);
	else
		return false;
	return true;
}

static uint32_t frame_at(const struct flame_screen *flame, int x, int y)
{
	uint32_t depth = flame->graph.top + y - flame->rows.y, frame = flame->zoom;

	while (frame_of(flame, frame)->depth > depth)
		frame = frame_of(flame, frame)->parent;
	if (frame_of(flame, frame)->depth == depth)
		return frame;
	x -= flame->rows.x;
	vector_for_each(box, &flame->graph.boxes)
		if (frame_of(flame, box->frame)->depth == depth && x >= box->x &&
		    x < box->x + box->width)
			return box->frame;
	return NO_ID;
}

static const struct hint hints[] = {
	{ REQUEST_HELP, "Help" },     { REQUEST_SEARCH, "Search" }, { REQUEST_NEXT_PANE, "Next" },
	{ REQUEST_ENTER, "Zoom" },    { REQUEST_VIEW, "Tree" },	    { REQUEST_INVERT, "Invert" },
	{ REQUEST_CALLS, "Calls" },   { REQUEST_BACK, "Back" },	    { REQUEST_EARLIER, "Time" },
	{ REQUEST_PAUSE, "Pause" },   { REQUEST_SOURCE, "Source" }, { REQUEST_MEASURE, "Measure" },
	{ REQUEST_EXPORT, "Export" }, { REQUEST_QUIT, "Quit" },	    { 0 },
};

const struct flame_view flame_graph_view = { "Flame graph", draw, take_request, frame_at, hints };
