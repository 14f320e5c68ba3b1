/* The Calls screen: one function, those that call it, and those that it calls. */
#include "profile/query/calls.h"

#include "ui/screens/screens.h"

#define SIDE_BY_SIDE_WIDTH 170

enum pane {
	PANE_FUNCTIONS,
	PANE_CALLERS,
	PANE_CALLEES,
	PANE_COUNT
};

/* A step of the walk, to go back to. */
struct step {
	uint32_t from, to;
	enum pane through;
};

struct calls_screen {
	struct screen screen;
	struct call_graph graph;
	uint32_t selected; /* whose neighbours the two lower panes hold */
	VECTOR(struct step) walk;
	enum screen_id origin; /* where the walk began */
};

/* clang-format off */
static const struct list_column function_layout[] = {
	{ "is_called_pct" }, { LIST_BAR, 7, 10 }, { "is_caller_pct", 1 }, { "called_samples", 4 },
	{ "caller_samples", 5 }, { "total_pct", 3 }, { "function", 0, 26, 6 }, { "start", 6 },
	{ "binary", 2, 12, 1 }, { "path", 8, 30, 1 }, { 0 },
};

static const struct list_column neighbour_layout[] = {
	{ "total_pct" }, { LIST_BAR, 4, 10 }, { "calls_pct", 1 }, { "samples", 3 },
	{ "is_caller_pct", 5 }, { "is_called_pct", 6 }, { "function", 0, 30, 6 }, { "start", 7 },
	{ "binary", 2, 12, 1 }, { "path", 8, 30, 1 }, { 0 },
};
/* clang-format on */

static struct calls_screen *calls_of(struct screen *screen)
{
	return container_of(screen, struct calls_screen, screen);
}

static void init(struct screen *screen)
{
	calls_of(screen)->selected = NO_ID;
	screen->pane_count = PANE_COUNT;
	screen->panes[PANE_FUNCTIONS].layout = function_layout;
	screen->panes[PANE_CALLERS].layout = screen->panes[PANE_CALLEES].layout = neighbour_layout;
}

/* A chosen function stays chosen through intervals that it has no row in. */
static uint32_t function_at_cursor(const struct screen *screen)
{
	const struct list *functions = &screen->panes[PANE_FUNCTIONS];
	uint64_t key = functions->key;

	return functions->anchored || list_current(functions, &key) ? key : NO_ID;
}

static const char *why_no_callers(const struct profile *profile, uint32_t function)
{
	if (function == TRUNCATED_FUNCTION)
		return "Unknown: these stacks could not be followed further";
	if (profile_function_is_unsampled(profile, function))
		return "Unknown: no sample saw this time";
	return "None: it is the root";
}

static char *title_name(const struct profile *profile, uint32_t function, int room)
{
	return profile_function_is_native(profile, function) ?
		       text_copy(profile_function_name(profile, function)) :
		       screen_function_name_within(profile, function, room);
}

static void fill_neighbours(struct app *app, struct calls_screen *calls, uint32_t function)
{
	static const char *const titles[] = {
		[CALLERS] = "Functions calling the selected function",
		[CALLEES] = "Functions called by the selected function",
	};
	bool known = function != NO_ID;
	bool present = known && call_graph_lists(&calls->graph, function);
	struct neighbours neighbours = calls_both_neighbours(&calls->graph, function);

	for (int direction = CALLERS; direction <= CALLEES; direction++) {
		struct list *pane = &calls->screen.panes[PANE_CALLERS + direction];
		int room =
			screen_title_room(pane) - text_width(titles[direction]) - text_width(": ");
		AUTO_FREE char *name = known ? title_name(app->profile, function, room) : NULL;

		list_set_table(pane, neighbours.of[direction]);
		list_set_title(pane, "%s%s%s", titles[direction], known ? ": " : "", name ?: "");
		pane->when_empty = direction == CALLERS && known ?
					   why_no_callers(app->profile, function) :
					   "None";
		if (!present)
			pane->when_empty = known ? "It has no samples in this interval" : NULL;
		if (function != calls->selected)
			list_release(pane);
	}
	calls->selected = function;
}

/* Once they are folded, inlined functions have no row in any interval. */
static void forget_inlined(const struct profile *profile, struct calls_screen *calls)
{
	struct list *functions = &calls->screen.panes[PANE_FUNCTIONS];

	if (functions->anchored && profile_function_is_inlined(profile, functions->key))
		list_release(functions);
	for (size_t i = calls->walk.count; i-- > 0;)
		if (profile_function_is_inlined(profile, calls->walk.items[i].from))
			vector_remove(&calls->walk, i);
}

static void update(struct app *app, struct screen *screen)
{
	struct calls_screen *calls = calls_of(screen);
	struct list *functions = &screen->panes[PANE_FUNCTIONS];
	struct filter filter = picks_thread_filter(&app->picks);

	if (profile_inlines_are_folded(app->profile))
		forget_inlined(app->profile, calls);
	call_graph_free(&calls->graph);
	calls->graph = call_graph_make(&app->selection, &filter);
	list_set_table(functions, calls_table(&calls->graph));
	screen_title_pane(app, functions, "Select One Function", &filter);
	functions->when_empty = screen_no_samples_text(app);
	fill_neighbours(app, calls, function_at_cursor(screen));
}

static void draw(struct app *app, struct screen *screen, struct rect area)
{
	struct rect areas[PANE_COUNT], rest = area;

	if (function_at_cursor(screen) != calls_of(screen)->selected)
		fill_neighbours(app, calls_of(screen), function_at_cursor(screen));
	if (area.width >= SIDE_BY_SIDE_WIDTH || area.height < 15) {
		areas[PANE_FUNCTIONS] = rect_take_top(&rest, area.height / 2);
		areas[PANE_CALLERS] = rect_take_left(&rest, area.width / 2);
		areas[PANE_CALLEES] = rest;
	} else {
		areas[PANE_CALLEES] = rect_take_bottom(&rest, area.height / 3);
		areas[PANE_CALLERS] = rect_take_bottom(&rest, area.height / 3);
		areas[PANE_FUNCTIONS] = rest;
	}
	screen_draw_panes(app, screen, area, areas);
}

/* Live rows reorder, so from here on the selected function must not follow the top row. */
static void hold_selection(struct calls_screen *calls)
{
	if (calls->selected != NO_ID)
		list_anchor(&calls->screen.panes[PANE_FUNCTIONS], calls->selected);
}

static void walk_on(struct calls_screen *calls)
{
	struct screen *screen = &calls->screen;
	uint64_t key;

	if (screen->focus == PANE_FUNCTIONS) {
		screen->focus = PANE_CALLERS;
		return;
	}
	if (!list_current(&screen->panes[screen->focus], &key))
		return;
	vector_push(&calls->walk, (struct step){ calls->selected, key, screen->focus });
	list_anchor(&screen->panes[PANE_FUNCTIONS], key);
}

static void walk_back(struct app *app, struct calls_screen *calls)
{
	struct screen *screen = &calls->screen;
	struct step step = calls->walk.items[--calls->walk.count];

	list_anchor(&screen->panes[PANE_FUNCTIONS], step.from);
	fill_neighbours(app, calls, step.from);
	screen->focus = step.through;
	list_anchor(&screen->panes[step.through], step.to);
}

static void leave(struct app *app, struct calls_screen *calls)
{
	app->screen = calls->origin;
	calls->origin = SCREEN_LOAD;
}

static bool take_request(struct app *app, struct screen *screen, enum request request)
{
	struct calls_screen *calls = calls_of(screen);

	if (request == REQUEST_ENTER || request == REQUEST_NEXT_PANE ||
	    request == REQUEST_PREVIOUS_PANE || screen->focus != PANE_FUNCTIONS)
		hold_selection(calls);
	if (request >= REQUEST_THREADS && request <= REQUEST_OUTPUT)
		calls->origin = SCREEN_LOAD;
	if (request == REQUEST_ENTER)
		walk_on(calls);
	else if (request == REQUEST_BACK && calls->walk.count)
		walk_back(app, calls);
	else if (request == REQUEST_BACK)
		leave(app, calls);
	else
		return false;
	return true;
}

void calls_screen_show(struct app *app, uint32_t function)
{
	struct screen *screen = app->screens[SCREEN_CALLS];

	calls_of(screen)->origin = app->screen == SCREEN_CALLS ? SCREEN_LOAD : app->screen;
	app->screen = SCREEN_CALLS;
	screen->focus = PANE_FUNCTIONS;
	calls_of(screen)->walk.count = 0;
	list_anchor(&screen->panes[PANE_FUNCTIONS], function);
}

static void free_screen(struct screen *screen)
{
	call_graph_free(&calls_of(screen)->graph);
	vector_free(&calls_of(screen)->walk);
}

static const struct hint hints[] = {
	{ REQUEST_HELP, "Help" },	    { REQUEST_SAMPLERS, "Samplers" },
	{ REQUEST_SEARCH, "Search" },	    { REQUEST_NEXT_PANE, "Pane" },
	{ REQUEST_ENTER, "Walk" },	    { REQUEST_BACK, "Back" },
	{ REQUEST_EARLIER, "Time" },	    { REQUEST_PAUSE, "Pause" },
	{ REQUEST_SAVE, "Save" },	    { REQUEST_SOURCE, "Source" },
	{ REQUEST_EXPORT, "Export" },	    { REQUEST_PREVIOUS_SPIKE, "Last spike" },
	{ REQUEST_WHOLE_RUN, "Whole run" }, { REQUEST_DETAILS, "Whole row" },
	{ REQUEST_SORT_LEFT, "Sort" },	    { REQUEST_MEASURE, "Measure" },
	{ REQUEST_QUIT, "Quit" },	    { 0 },
};

const struct screen_type calls_screen = {
	sizeof(struct calls_screen), init, update, draw, take_request, free_screen, hints,
};
