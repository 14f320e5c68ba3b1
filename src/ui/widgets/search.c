#include "ui/widgets/search.h"

static void look(struct app *app, struct search *search, int direction)
{
	search->found = !*search->editor.text || search->type->look(app, search, direction);
	if (!*search->editor.text)
		search->type->put_back(app, search);
}

static void draw(struct app *app, struct overlay *overlay, struct rect area)
{
	struct search *search = container_of(overlay, struct search, overlay);
	struct pen pen = canvas_pen(&app->canvas, area, area.height - 1);

	pen_text(&pen, STYLE_CHIP, " Search ");
	pen_text(&pen, STYLE_PLAIN, " ");
	struct rect line = { pen.x, pen.y, pen.right - pen.x, 1 };
	/* One more column for the caret, which stands before the verdict. */
	struct rect text = rect_take_left(&line, text_width(search->editor.text) + 1);

	pen_repeat(&pen, STYLE_PLAIN, " ", text.width);
	line_editor_draw(&search->editor, &app->canvas, text,
			 search->found ? STYLE_STRONG : STYLE_HOT);
	pen_fit(&pen, STYLE_DIM, search->found ? "" : " (no match)", line.width, FIT_LEFT);
}

static void take_input(struct app *app, struct overlay *overlay, struct input input)
{
	struct search *search = container_of(overlay, struct search, overlay);

	if (input.key == KEY_CODE_DOWN || input.key == KEY_CODE_F(3)) {
		look(app, search, 1);
	} else if (input.key == KEY_CODE_UP) {
		look(app, search, -1);
	} else if (input.key == KEY_CODE_ENTER || input.key == KEY_CODE_ESCAPE) {
		/* A live list may have gained the row since it was typed. */
		if (!search->found)
			look(app, search, 0);
		if (input.key == KEY_CODE_ESCAPE || !search->found)
			search->type->put_back(app, search);
		if (input.key == KEY_CODE_ENTER && !search->found)
			app_say(app, "No %s matches \"%s\"", search->type->noun,
				search->editor.text);
		app_close_overlay(app);
	} else if (line_editor_input(&search->editor, input)) {
		look(app, search, 0);
	}
}

static void free_search(struct overlay *overlay)
{
	struct search *search = container_of(overlay, struct search, overlay);

	if (search->type->free)
		search->type->free(search);
	free(search);
}

static const struct hint hints[] = { { REQUEST_ENTER, "Done" },
				     { REQUEST_BACK, "Cancel" },
				     { REQUEST_UP, "Other matches" },
				     { 0 } };
static const struct overlay_type search_overlay = { draw, take_input, free_search, hints };

struct search *search_open_for(struct app *app, const struct search_type *type)
{
	struct search *search = memory_zeroed(1, MAX(type->size, sizeof(*search)));

	*search = (struct search){ { &search_overlay }, type, .found = true };
	app_open_overlay(app, &search->overlay);
	return search;
}

struct list_search {
	struct search search;
	struct list *list;
	/* Where the cursor was, for Esc. */
	bool was_anchored;
	uint64_t was_on;
};

static bool look_in_list(UNUSED struct app *app, struct search *search, int direction)
{
	return list_search(container_of(search, struct list_search, search)->list,
			   search->editor.text, direction);
}

static void put_cursor_back(UNUSED struct app *app, struct search *search)
{
	const struct list_search *self = container_of(search, struct list_search, search);

	if (self->was_anchored)
		list_anchor(self->list, self->was_on);
	else
		list_release(self->list);
}

void search_open(struct app *app, struct list *list)
{
	static const struct search_type type = { sizeof(struct list_search), "row", look_in_list,
						 put_cursor_back };
	struct list_search *self =
		container_of(search_open_for(app, &type), struct list_search, search);

	self->list = list;
	self->was_anchored = list->anchored;
	self->was_on = list->key;
}
