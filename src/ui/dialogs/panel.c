#include "ui/dialogs/panel.h"

#include "base/wrap.h"

#define LEAST_FRAMED_HEIGHT 7
#define MARGIN 1

static bool is_framed(struct rect screen)
{
	return screen.height >= LEAST_FRAMED_HEIGHT;
}

struct rect panel_room(struct rect screen, int width)
{
	if (is_framed(screen))
		return rect_centred(screen, MIN(width, screen.width) - 2, screen.height - 2);
	rect_take_top(&screen, screen.height > 2);
	return screen;
}

struct rect panel_draw(struct app *app, struct rect screen, const char *title, int width, int rows)
{
	struct rect room = panel_room(screen, width);

	if (is_framed(screen)) {
		struct rect area = rect_centred(screen, width, rows + 2);

		/* The header stays in sight wherever it can. */
		area.y += !area.y && area.height < screen.height;
		return canvas_box(&app->canvas, area, title, true);
	}
	for (int row = 0; row < screen.height; row++) {
		struct pen pen = canvas_pen(&app->canvas, screen, row);
		bool heading = pen.y < room.y;

		pen_fit(&pen, heading ? STYLE_TITLE : STYLE_PLAIN, heading ? title : "",
			screen.width, FIT_LEFT);
	}
	return room;
}

int panel_text_rows(const char *text, struct rect inside)
{
	AUTO_TEXT_LIST text_list lines = { 0 };

	if (text)
		wrap_text(text, inside.width - 2 * MARGIN, &lines);
	return (int)lines.count;
}

void panel_write(struct app *app, struct rect area, enum style style, const char *text)
{
	AUTO_TEXT_LIST text_list lines = { 0 };
	int width = area.width - 2 * MARGIN;

	wrap_text(text ?: "", width, &lines);
	for (int row = 0; row < MIN(area.height, (int)lines.count); row++) {
		struct pen pen = canvas_pen(&app->canvas, area, row);

		if (row + 1 == area.height && row + 1 < (int)lines.count)
			text_append(&lines.items[row], " %s", lines.items[row + 1]);
		pen.x += MARGIN;
		pen_fit(&pen, style, lines.items[row], width, FIT_LEFT);
	}
}

void panel_rule(struct app *app, struct rect area)
{
	struct pen pen = canvas_pen(&app->canvas, area, 0);

	pen_repeat(&pen, STYLE_DIM, "─", area.width);
}

void panel_field(struct app *app, struct rect area, const struct line_editor *editor)
{
	struct pen pen = canvas_pen(&app->canvas, rect_take_left(&area, 3), 0);

	pen_text(&pen, STYLE_TITLE, " › ");
	area.width--;
	line_editor_draw(editor, &app->canvas, area, STYLE_STRONG);
}
