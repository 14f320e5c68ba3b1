#include "ui/dialogs/menu.h"

#include "ui/dialogs/panel.h"
#include "ui/widgets/search.h"

#define VALUE_GAP 2
#define LEAST_VALUE_WIDTH 6

static const struct overlay_type menu_overlay;

/* The list holds what can be searched for. */
static const struct column columns[] = { { "name", "", COLUMN_TEXT },
					 { "value", "", COLUMN_TEXT } };

static struct menu *menu_of(struct overlay *overlay)
{
	return container_of(overlay, struct menu, overlay);
}

void menu_add(struct menu *menu, struct menu_row row)
{
	struct table *table = &menu->filling;
	struct cell *cells = table_add_row(table, row.key);

	cells[0] = table_text(table, "%s", row.name);
	cells[1] = table_text(table, "%s", row.value ?: "");
	row.name = cells[0].text;
	row.value = cells[1].kind == CELL_TEXT ? cells[1].text : "";
	row.mark = row.mark ? intern_copy(&table->texts, row.mark) : NULL;
	vector_push(&menu->rows, row);
}

static void forget_status(struct menu *menu)
{
	free(menu->status);
	free(menu->status_detail);
	menu->status = menu->status_detail = NULL;
}

static void refill(struct app *app, struct menu *menu)
{
	forget_status(menu);
	menu->rows.count = 0;
	menu->filling = TABLE_OF(columns);
	menu->type->fill(app, menu);
	list_set_table(&menu->list, menu->filling);
}

/* As on the phone, one page shows at a time; only a popup or a search leaves it in sight. */
static bool is_in_sight(const struct app *app, const struct menu *menu)
{
	struct overlay **top = vector_last(&app->overlays);

	if (*top == &menu->overlay)
		return true;
	return top[-1] == &menu->overlay && (menu->searching || ((*top)->type == &menu_overlay &&
								 menu_of(*top)->type->popup_width));
}

static void draw_row(const struct menu_row *row, struct pen pen, int name_width, bool marked,
		     enum style cursor)
{
	bool lit = cursor == STYLE_CURSOR;
	struct pen background = pen;

	pen_repeat(&background, STYLE_CURSOR, " ", lit ? INT16_MAX : 0);
	pen.x++;
	pen.right--;
	pen_fit(&pen, lit ? cursor : row->mark_style, row->mark ?: "", 2 * marked, FIT_LEFT);
	pen_fit(&pen, cursor, row->name, name_width, FIT_CUT_MIDDLE);
	pen.x += VALUE_GAP;
	if (pen.right - pen.x >= LEAST_VALUE_WIDTH)
		pen_fit(&pen, lit ? cursor : row->value_style, row->value, INT16_MAX, FIT_LEFT);
}

static void draw_rows(struct app *app, struct menu *menu, struct rect area)
{
	struct list *list = &menu->list;
	bool has_keys = *vector_last(&app->overlays) == &menu->overlay || menu->searching;
	bool roomy = area.height > (int)menu->rows.count, marked = false;
	enum style cursor = has_keys ? STYLE_CURSOR : STYLE_RESTING_CURSOR;
	int name_width = 0;

	vector_for_each(row, &menu->rows) {
		name_width = MAX(name_width, text_width(row->name));
		marked |= row->mark != NULL;
	}
	list->rows = area;
	list_scroll_to_cursor(list);
	menu->rule_y = -1;
	for (size_t i = list->top; i < menu->rows.count; i++) {
		const struct menu_row *row = &menu->rows.items[i];

		if (row->starts_group && roomy) {
			menu->rule_y = area.y;
			panel_rule(app, rect_take_top(&area, 1));
		}
		draw_row(row, canvas_pen(&app->canvas, rect_take_top(&area, 1), 0), name_width,
			 marked, i == list->cursor ? cursor : STYLE_PLAIN);
	}
	if (!menu->rows.count)
		panel_write(app, area, STYLE_DIM, menu->type->when_empty);
}

static void draw_status(struct app *app, const struct menu *menu, struct rect area)
{
	struct pen pen = canvas_pen(&app->canvas, area, 0);

	pen_format(&pen, menu->status_style, " %s  ", menu->status ?: "");
	pen_fit(&pen, STYLE_DIM, menu->status_detail ?: "", area.width, FIT_LEFT);
	rect_take_top(&area, 1);
	panel_rule(app, area);
}

static void draw(struct app *app, struct overlay *overlay, struct rect screen)
{
	struct menu *menu = menu_of(overlay);
	const struct menu_type *type = menu->type;
	int width = type->popup_width ?: PANEL_WIDTH, groups = 0;
	uint64_t key;

	if (!is_in_sight(app, menu))
		return;
	refill(app, menu);
	vector_for_each(row, &menu->rows)
		groups += row->starts_group;
	int room = panel_room(screen, width).height, spare = room;
	int status = panel_grant(&spare, menu->status && room > 2);
	int rows = panel_grant(&spare, MAX((int)menu->rows.count, 1) + groups);

	status += panel_grant(&spare, status);
	/* An explanation comes with a line above it, which is of no use alone. */
	bool explained = type->explain && spare > 1 && list_current(&menu->list, &key);
	int explanation = panel_grant(&spare, explained ? type->explanation_rows + 1 : 0);
	struct rect inside =
		panel_draw(app, screen, menu->list.title, width, status + rows + explanation);

	menu->list.area = inside;
	draw_status(app, menu, rect_take_top(&inside, status));
	draw_rows(app, menu, rect_take_top(&inside, rows));
	if (explained) {
		AUTO_FREE char *text = type->explain(app, menu, key);

		panel_rule(app, rect_take_top(&inside, 1));
		panel_write(app, inside, STYLE_PLAIN, text);
	}
}

static void choose(struct app *app, struct menu *menu)
{
	uint64_t key;

	if (list_current(&menu->list, &key))
		menu->type->choose(app, menu, key);
}

/* One click chooses a row, and one outside goes back. */
static void take_mouse(struct app *app, struct menu *menu, struct input input)
{
	struct list *list = &menu->list;
	struct rect with_frame = { list->area.x - 1, list->area.y - 1, list->area.width + 2,
				   list->area.height + 2 };
	int row = (int)list->top + input.y - list->rows.y -
		  (menu->rule_y >= 0 && input.y > menu->rule_y);

	if (input.key != KEY_CODE_PRESS) {
		list_mouse(list, input);
	} else if (!rect_contains(with_frame, input.x, input.y)) {
		app_close_overlay(app);
	} else if (rect_contains(list->rows, input.x, input.y) && input.y != menu->rule_y &&
		   row < (int)menu->rows.count) {
		list_move_to(list, row);
		choose(app, menu);
	}
}

static void take_input(struct app *app, struct overlay *overlay, struct input input)
{
	struct menu *menu = menu_of(overlay);
	enum request request = keys_request(input);

	menu->searching = request == REQUEST_SEARCH;
	if (menu->type->request && menu->type->request(app, menu, request))
		return;
	if (input_is_mouse(input))
		take_mouse(app, menu, input);
	else if (request == REQUEST_ENTER)
		choose(app, menu);
	else if (request == REQUEST_BACK || request == REQUEST_EARLIER)
		app_close_overlay(app);
	else if (request == REQUEST_SEARCH)
		search_open(app, &menu->list);
	else if (request == REQUEST_HELP || request == REQUEST_QUIT || request == REQUEST_REDRAW)
		app_request(app, request);
	else
		list_request(&menu->list, request);
}

static void free_menu(struct overlay *overlay)
{
	struct menu *menu = menu_of(overlay);

	if (menu->type->free)
		menu->type->free(menu);
	forget_status(menu);
	list_free(&menu->list);
	vector_free(&menu->rows);
	free(menu);
}

static const struct hint hints[] = {
	{ REQUEST_ENTER, "Select" }, { REQUEST_UP, "Move" },   { REQUEST_SEARCH, "Search" },
	{ REQUEST_HELP, "Help" },    { REQUEST_BACK, "Back" }, { 0 },
};

static const struct overlay_type menu_overlay = { draw, take_input, free_menu, hints };

struct menu *menu_open(struct app *app, const struct menu_type *type, sampler_id sampler,
		       const char *title)
{
	struct menu *menu = memory_zeroed(1, MAX(type->size, sizeof(*menu)));

	*menu = (struct menu){ { &menu_overlay }, type, sampler, .list.bare = true };
	list_set_title(&menu->list, "%s", title);
	app_open_overlay(app, &menu->overlay);
	return menu;
}
