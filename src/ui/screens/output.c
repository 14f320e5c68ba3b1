/* All that is kept of a launched command's output, to scroll and search. */
#include "ui/screens/screens.h"

static const struct column columns[] = { { "line", "Line", COLUMN_TEXT } };
static const struct list_column layout[] = { { "line", .width = 1, .share = 1 }, { 0 } };

static void init(struct screen *screen)
{
	screen->pane_count = 1;
	screen->panes[0] = (struct list){ layout, .follows_end = true, .bare = true };
	list_set_title(&screen->panes[0], "Output");
}

static void update(struct app *app, struct screen *screen)
{
	const struct session *session = app->plan.run->session;
	struct table table = TABLE_OF(columns);

	for (size_t i = 0; i < output_log_count(&app->output); i++) {
		AUTO_FREE char *line = output_log_line(&app->output, i);
		struct cell text = table_text(&table, "%s", line);

		*table_add_row(&table, app->output.dropped + i) = text;
	}
	list_set_table(&screen->panes[0], table);
	screen->panes[0].when_empty =
		session && session_command_output(session) >= 0 ?
			"The command has written nothing" :
			"Only a command that pitop starts has its output here";
}

static void draw(struct app *app, struct screen *screen, struct rect area)
{
	screen_draw_panes(app, screen, area, &area);
}

static const struct hint hints[] = {
	{ REQUEST_HELP, "Help" },
	{ REQUEST_SEARCH, "Search" },
	{ REQUEST_UP, "Scroll" },
	{ REQUEST_DETAILS, "Whole line" },
	{ REQUEST_BACK, "Back" },
	{ REQUEST_QUIT, "Quit" },
	{ 0 },
};

const struct screen_type output_screen = {
	sizeof(struct screen), init, update, draw, .hints = hints,
};
