/* The field in which one setting is typed. */
#include <ctype.h>
#include <strings.h>

#include "sampling/trace_points/trace_point.h"
#include "ui/dialogs/changes.h"
#include "ui/dialogs/dialogs.h"
#include "ui/dialogs/panel.h"
#include "ui/dialogs/suggestions.h"
#include "ui/widgets/line_editor.h"

#define REMARK_ROWS 3
#define TRACE_POINT_ROWS 8
#define LEAST_NAME_WIDTH 14

struct setting_field {
	struct overlay overlay;
	const struct settings_option *option;
	struct line_editor editor;
	char *remark; /* under the text: what is allowed, a caveat, or why it was refused */
	enum style remark_style;

	struct suggestions suggestions;
	bool browsing; /* the arrows have chosen a suggestion since the text last changed */
	size_t top;

	/* Where things were last drawn. */
	struct rect room, suggestion_rows, ok, cancel;
};

static struct setting_field *field_of(struct overlay *overlay)
{
	return container_of(overlay, struct setting_field, overlay);
}

static void set_remark(struct setting_field *field, enum style style, char *remark)
{
	free(field->remark);
	field->remark = remark;
	field->remark_style = style;
}

/* Trying an event is slow, so a name that is only half typed is not tried. */
static bool looks_whole(const struct setting_field *field)
{
	const completion_list *found = &field->suggestions.found;
	const char *text = field->editor.text;

	return !found->count || isdigit((unsigned char)*text) ||
	       !strcasecmp(found->items[0].name, text);
}

static char *caveat_of_text(const struct setting_field *field, const struct settings *settings)
{
	if (field->option->type != SETTING_TRACE_POINT || !looks_whole(field))
		return NULL;
	AUTO_FREE struct settings *changed = memory_copy(settings, sizeof(*settings));
	AUTO_ERROR struct error *wrong =
		settings_option_set(field->option, field->editor.text, changed, NULL);

	return wrong ? NULL : trace_point_caveat(field->option, changed);
}

static void text_changed(struct setting_field *field, const struct settings *settings)
{
	suggestions_search(&field->suggestions, field->editor.text);
	field->browsing = false;
	AUTO_FREE char *range = settings_option_range(field->option);
	char *caveat = caveat_of_text(field, settings);

	set_remark(field, caveat ? STYLE_WARM : STYLE_DIM,
		   caveat ?: text_format("%s takes %s.", field->option->key, range));
}

static void draw_suggestions(struct app *app, struct setting_field *field, struct rect area)
{
	const completion_list *found = &field->suggestions.found;
	size_t chosen = field->suggestions.chosen, rows = MAX(area.height, 1);
	int name_width = LEAST_NAME_WIDTH;

	field->suggestion_rows = area;
	field->top = CLAMP(field->top, chosen + 1 - MIN(rows, chosen + 1), chosen);
	size_t end = MIN(field->top + rows, found->count);

	for (size_t i = field->top; i < end; i++)
		name_width = MAX(name_width, text_width(found->items[i].name));
	for (size_t i = field->top; i < end; i++) {
		struct pen pen = canvas_pen(&app->canvas, area, (int)(i - field->top));
		/* It is lit only when Enter would take it too. */
		enum style mark = field->browsing ? STYLE_CURSOR : STYLE_RESTING_CURSOR;
		bool lit = i == chosen && field->browsing;

		pen_text(&pen, lit ? mark : STYLE_PLAIN, "   ");
		pen_fit(&pen, i == chosen ? mark : STYLE_PLAIN, found->items[i].name,
			MIN(name_width, MAX(area.width / 2, LEAST_NAME_WIDTH)), FIT_CUT_MIDDLE);
		pen_text(&pen, lit ? mark : STYLE_PLAIN, "  ");
		pen_fit(&pen, lit ? mark : STYLE_DIM, found->items[i].description, area.width,
			FIT_LEFT);
	}
}

static struct rect draw_button(struct pen *pen, enum style style, const char *text)
{
	int from = pen->x;

	pen_text(pen, style, text);
	return (struct rect){ from, pen->y, pen->x - from, 1 };
}

static void draw_buttons(struct app *app, struct setting_field *field, struct rect area)
{
	static const char ok[] = "[ OK ]", cancel[] = "[ Cancel ]";
	struct pen pen = canvas_pen(&app->canvas, area, 0);

	pen.x += MAX(area.width - text_width(ok) - text_width(cancel) - 2, 0) / 2;
	field->ok = draw_button(&pen, STYLE_TITLE, ok);
	pen.x += 2;
	field->cancel = draw_button(&pen, STYLE_PLAIN, cancel);
}

/* The parts get their rows in the order of their need. The height does not follow the typing. */
static void draw(struct app *app, struct overlay *overlay, struct rect screen)
{
	struct setting_field *field = field_of(overlay);
	struct rect room = panel_room(screen, PANEL_WIDTH);
	int spare = room.height, remark_needs = panel_text_rows(field->remark, room);
	int listed = field->suggestions.completer ? TRACE_POINT_ROWS :
						    (int)field->suggestions.found.count;
	int text = panel_grant(&spare, 1);
	int remark = panel_grant(&spare, MAX(remark_needs, listed > 2 ? REMARK_ROWS : 1));
	int buttons = panel_grant(&spare, 1);
	int suggestions = panel_grant(&spare, listed);
	int help = panel_grant(&spare, panel_text_rows(field->option->help, room));
	int gaps = spare >= 3, rules = gaps * (2 + (listed > 0));
	struct rect inside = panel_draw(app, screen, field->option->title, PANEL_WIDTH,
					room.height - spare + rules);

	field->room = room;
	panel_write(app, rect_take_top(&inside, help), STYLE_PLAIN, field->option->help);
	rect_take_top(&inside, gaps);
	panel_field(app, rect_take_top(&inside, text), &field->editor);
	panel_write(app, rect_take_top(&inside, remark), field->remark_style, field->remark);
	panel_rule(app, rect_take_top(&inside, gaps && listed));
	draw_suggestions(app, field, rect_take_top(&inside, suggestions));
	panel_rule(app, rect_take_top(&inside, gaps));
	draw_buttons(app, field, rect_take_top(&inside, buttons));
}

static void take_suggestion(struct app *app, struct setting_field *field)
{
	const struct suggestions *suggestions = &field->suggestions;

	if (suggestions->chosen >= suggestions->found.count)
		return;
	line_editor_set(&field->editor, suggestions->found.items[suggestions->chosen].name);
	text_changed(field, app->plan.settings);
}

static void browse(struct setting_field *field, ptrdiff_t step)
{
	struct suggestions *suggestions = &field->suggestions;
	ptrdiff_t last = (ptrdiff_t)suggestions->found.count - 1;

	if (last < 0 || !field->suggestion_rows.height)
		return;
	suggestions->chosen = CLAMP((ptrdiff_t)suggestions->chosen + step, 0, last);
	field->browsing = true;
}

static void accept(struct app *app, struct setting_field *field)
{
	if (field->browsing)
		take_suggestion(app, field);
	AUTO_ERROR struct error *wrong = change_setting(app, field->option, field->editor.text);

	if (!wrong) {
		app_close_overlay(app);
		return;
	}
	set_remark(field, STYLE_HOT, text_copy(wrong->message));
	if (panel_text_rows(field->remark, field->room) >= field->room.height)
		app_say(app, "%s", field->remark);
}

static void click(struct app *app, struct setting_field *field, struct input input)
{
	size_t row = field->top + (input.y - field->suggestion_rows.y);

	if (rect_contains(field->ok, input.x, input.y)) {
		accept(app, field);
	} else if (rect_contains(field->cancel, input.x, input.y)) {
		app_close_overlay(app);
	} else if (rect_contains(field->suggestion_rows, input.x, input.y) &&
		   row < field->suggestions.found.count) {
		field->suggestions.chosen = row;
		take_suggestion(app, field);
	}
}

static void take_input(struct app *app, struct overlay *overlay, struct input input)
{
	struct setting_field *field = field_of(overlay);
	enum request request = input_is_character(input) ? REQUEST_NONE : keys_request(input);
	int page = field->suggestion_rows.height;

	if (input.key == KEY_CODE_ENTER)
		accept(app, field);
	else if (input.key == KEY_CODE_ESCAPE)
		app_close_overlay(app);
	else if (input.key == KEY_CODE_TAB)
		take_suggestion(app, field);
	else if (input.key == KEY_CODE_PRESS)
		click(app, field, input);
	else if (request == REQUEST_UP || input.key == KEY_CODE_WHEEL_UP)
		browse(field, -1);
	else if (request == REQUEST_DOWN || input.key == KEY_CODE_WHEEL_DOWN)
		browse(field, 1);
	else if (input.key == KEY_CODE_PAGE_UP || input.key == KEY_CODE_PAGE_DOWN)
		browse(field, input.key == KEY_CODE_PAGE_UP ? -page : page);
	else if (request == REQUEST_REDRAW)
		app_request(app, request);
	else if (line_editor_input(&field->editor, input))
		text_changed(field, app->plan.settings);
}

static void free_field(struct overlay *overlay)
{
	struct setting_field *field = field_of(overlay);

	suggestions_free(&field->suggestions);
	free(field->remark);
	free(field);
}

static const struct hint plain_hints[] = {
	{ REQUEST_ENTER, "OK" }, { REQUEST_CLEAR, "Clear" }, { REQUEST_BACK, "Cancel" }, { 0 }
};

static const struct hint completing_hints[] = {
	{ REQUEST_ENTER, "OK" },    { REQUEST_NEXT_PANE, "Complete" }, { REQUEST_UP, "Choose" },
	{ REQUEST_CLEAR, "Clear" }, { REQUEST_BACK, "Cancel" },	       { 0 },
};

static const struct overlay_type plain_field = { draw, take_input, free_field, plain_hints };
static const struct overlay_type completing_field = { draw, take_input, free_field,
						      completing_hints };

void dialog_open_field(struct app *app, const struct settings_option *option)
{
	struct setting_field *field = memory_new(struct setting_field);
	AUTO_FREE char *value = settings_option_format(option, app->plan.settings);

	field->option = option;
	suggestions_init(&field->suggestions, option, app->plan.settings);
	line_editor_set(&field->editor, value);
	text_changed(field, app->plan.settings);
	field->overlay.type = field->suggestions.completer || field->suggestions.found.count ?
				      &completing_field :
				      &plain_field;
	app_open_overlay(app, &field->overlay);
}
