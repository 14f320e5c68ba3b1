/* The Tracks screen: the samplers' graphs under the timeline, and the table of the chosen one. */
#include <ctype.h>

#include "ui/screens/screens.h"
#include "ui/widgets/lane.h"

#define LEAST_TABLE_HEIGHT 7
#define TALLEST_LANE 5
#define LEAST_CHOSEN_LANE 3
#define NOTE_HEIGHT 2

enum pane {
	PANE_GRAPHS, /* it has a row for each lane, but the lanes are what is drawn */
	PANE_TABLE,
	PANE_COUNT
};

struct tracks_screen {
	struct screen screen;
	lane_vector lanes;
	const struct track_view *shown; /* in the table */
};

static const struct column lane_columns[] = {
	{ "graph", "Graph", COLUMN_TEXT },
	{ "sampler", "Sampler", COLUMN_TEXT },
	{ "detail", "Detail", COLUMN_TEXT },
};

static struct tracks_screen *tracks_of(struct screen *screen)
{
	return container_of(screen, struct tracks_screen, screen);
}

static void init(struct screen *screen)
{
	screen->pane_count = PANE_COUNT;
}

static const struct lane *chosen_lane(const struct tracks_screen *tracks)
{
	size_t cursor = tracks->screen.panes[PANE_GRAPHS].cursor;

	return cursor < tracks->lanes.count ? &tracks->lanes.items[cursor] : NULL;
}

static void fill_table(struct app *app, struct tracks_screen *tracks)
{
	struct list *pane = &tracks->screen.panes[PANE_TABLE];
	struct filter filter = picks_thread_filter(&app->picks);
	const struct lane *lane = chosen_lane(tracks);
	const struct track_view *view = lane ? lane->view : NULL;

	if (view != tracks->shown) {
		list_free(pane);
		*pane = (struct list){ 0 };
	}
	tracks->shown = view;
	if (!view) {
		list_set_title(pane, "Tracks");
		pane->when_empty = run_has_target(app->plan.run) ?
					   "No sampler with a graph is on; s lists them" :
					   "This run has no readings besides its samples";
		return;
	}
	list_set_table(pane, view->make(&app->selection, &filter));
	screen_title_pane(app, pane, view->about,
			  table_find_column(&pane->content.table, "pid") < 0 &&
					  table_find_column(&pane->content.table, "tid") < 0 ?
				  &(struct filter){ 0 } :
				  &filter);
	pane->title[0] = (char)toupper((unsigned char)pane->title[0]);
	pane->when_empty = "No readings in this interval";
}

static void update(struct app *app, struct screen *screen)
{
	struct tracks_screen *tracks = tracks_of(screen);
	struct list *graphs = &screen->panes[PANE_GRAPHS];
	struct table table = TABLE_OF(lane_columns);

	lanes_list(app->profile, &tracks->lanes);
	vector_for_each(lane, &tracks->lanes) {
		struct state_record state =
			profile_sampler_state(app->profile, lane->graph.sampler);
		struct cell *cells = table_add_row(&table, lane_key(lane, app->profile));

		*cells++ = cell_text(graph_title(&lane->graph));
		*cells++ = cell_text(lane->graph.sampler);
		*cells++ = cell_text(profile_string(app->profile, state.detail));
	}
	list_set_table(graphs, table);
	/* A quantity makes a better first sight than a list of events. */
	vector_for_each(lane, &tracks->lanes)
		if (!graphs->anchored && !lane->note && !lane->graph.counts)
			list_anchor(graphs, lane_key(lane, app->profile));
	fill_table(app, tracks);
}

static int lane_height(const struct lane *lane, int each)
{
	return lane->note ? MIN(each, NOTE_HEIGHT) : each;
}

static int total_height(const lane_vector *lanes, int each)
{
	int height = 0;

	vector_for_each(lane, lanes)
		height += lane_height(lane, each);
	return height;
}

/* The height that all lanes can have, with enough left for the chosen one. */
static int even_height(const lane_vector *lanes, int room)
{
	int each = TALLEST_LANE;

	while (each > 1 && total_height(lanes, each) + MAX(LEAST_CHOSEN_LANE - each, 0) > room)
		each--;
	return each;
}

/* Returns how many rows they took. Where not all fit, they scroll. */
static int draw_lanes(struct app *app, struct tracks_screen *tracks, struct rect area)
{
	struct list *pane = &tracks->screen.panes[PANE_GRAPHS];
	int count = (int)tracks->lanes.count;
	bool focused = tracks->screen.focus == PANE_GRAPHS;

	vector_for_each(lane, &tracks->lanes)
		lane->area = (struct rect){ 0 };
	pane->area = pane->rows = area;
	if (!count || !area.height)
		return 0;
	int each = even_height(&tracks->lanes, area.height);
	int left = area.height - total_height(&tracks->lanes, each);
	int spare = CLAMP(left, MAX(LEAST_CHOSEN_LANE - each, 0), TALLEST_LANE - each);

	spare = MIN(spare, area.height - 1);
	bool scrolls = spare > left;
	struct rect position = rect_take_bottom(&area, scrolls && area.height > spare + 2);

	pane->rows.height = scrolls ? area.height - spare : count;
	list_scroll_to_cursor(pane);
	for (size_t i = pane->top; i < tracks->lanes.count && area.height; i++) {
		struct lane *lane = &tracks->lanes.items[i];
		bool chosen = i == pane->cursor;
		enum style resting = lane->note ? STYLE_DIM : STYLE_PLAIN;

		lane->area = rect_take_top(&area, lane_height(lane, each) + (chosen ? spare : 0));
		lane_draw(lane, app,
			  !chosen ? resting :
			  focused ? STYLE_CURSOR :
				    STYLE_RESTING_CURSOR);
	}
	AUTO_FREE char *where = text_format("graph %zu of %d ", pane->cursor + 1, count);
	struct pen pen = canvas_pen(&app->canvas, position, 0);

	pen_fit(&pen, STYLE_DIM, where, position.width, FIT_RIGHT);
	pane->area.height -= scrolls ? 0 : area.height;
	return pane->area.height;
}

static void draw(struct app *app, struct screen *screen, struct rect area)
{
	struct tracks_screen *tracks = tracks_of(screen);
	const struct lane *lane = chosen_lane(tracks);
	bool on_table = screen->focus == PANE_TABLE || !lane;
	struct rect graphs = area;

	if (lane && lane->view != tracks->shown)
		fill_table(app, tracks);
	if (area.height >= SEVERAL_PANES_HEIGHT)
		graphs.height -= MIN(MAX(LEAST_TABLE_HEIGHT, area.height / 4), area.height / 2);
	else if (on_table)
		graphs.height = 0;
	rect_take_top(&area, draw_lanes(app, tracks, graphs));
	screen_draw_pane(app, &screen->panes[PANE_TABLE], area, on_table);
}

static bool take_request(UNUSED struct app *app, struct screen *screen, enum request request)
{
	if (request == REQUEST_SORT_LEFT || request == REQUEST_SORT_RIGHT ||
	    request == REQUEST_INVERT)
		list_request(&screen->panes[PANE_TABLE], request);
	else if (request == REQUEST_ENTER)
		screen->focus = PANE_TABLE;
	else if (request == REQUEST_BACK && screen->focus == PANE_TABLE)
		screen->focus = PANE_GRAPHS;
	else
		return false;
	return true;
}

static bool take_mouse(UNUSED struct app *app, struct screen *screen, struct input input)
{
	struct list *pane = &screen->panes[PANE_GRAPHS];
	const lane_vector *lanes = &tracks_of(screen)->lanes;

	if (input.key == KEY_CODE_RELEASE || !rect_contains(pane->area, input.x, input.y))
		return false;
	screen->focus = PANE_GRAPHS;
	if (input.key != KEY_CODE_PRESS)
		return list_request(pane,
				    input.key == KEY_CODE_WHEEL_UP ? REQUEST_UP : REQUEST_DOWN);
	vector_for_each(lane, lanes)
		if (rect_contains(lane->area, input.x, input.y))
			list_move_to(pane, lane - lanes->items);
	return true;
}

static void free_screen(struct screen *screen)
{
	vector_free(&tracks_of(screen)->lanes);
}

static const struct hint hints[] = {
	{ REQUEST_HELP, "Help" },
	{ REQUEST_SAMPLERS, "Samplers" },
	{ REQUEST_UP, "Choose" },
	{ REQUEST_NEXT_PANE, "Pane" },
	{ REQUEST_SEARCH, "Search" },
	{ REQUEST_EARLIER, "Time" },
	{ REQUEST_PAUSE, "Pause" },
	{ REQUEST_SORT_LEFT, "Sort" },
	{ REQUEST_WHOLE_RUN, "Whole run" },
	{ REQUEST_DETAILS, "Details" },
	{ REQUEST_SAVE, "Save" },
	{ REQUEST_QUIT, "Quit" },
	{ 0 },
};

const struct screen_type tracks_screen = {
	.size = sizeof(struct tracks_screen),
	.init = init,
	.update = update,
	.draw = draw,
	.request = take_request,
	.free = free_screen,
	.hints = hints,
	.mouse = take_mouse,
};
