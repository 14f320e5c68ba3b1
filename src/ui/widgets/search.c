#include "ui/widgets/search.h"

#define LONGEST_SEARCH 200

struct search {
	struct overlay overlay;
	struct list *list;
	char text[LONGEST_SEARCH + MB_LEN_MAX];
	bool found;
	/* Where the cursor was, for Esc. */
	bool was_anchored;
	uint64_t was_on;
};

static void put_cursor_back(const struct search *search)
{
	if (search->was_anchored)
		list_anchor(search->list, search->was_on);
	else
		list_release(search->list);
}

static void look(struct search *search, int direction)
{
	search->found = !*search->text || list_search(search->list, search->text, direction);
	if (!*search->text)
		put_cursor_back(search);
}

static void draw(struct app *app, struct overlay *overlay, struct rect area)
{
	struct search *search = container_of(overlay, struct search, overlay);
	struct pen pen = canvas_pen(&app->canvas, area, area.height - 1);

	pen_text(&pen, STYLE_CHIP, " Search ");
	pen_text(&pen, STYLE_PLAIN, " ");
	pen_shortened(&pen, search->found ? STYLE_STRONG : STYLE_HOT, search->text, area.width);
	app->canvas.caret_x = pen.x;
	app->canvas.caret_y = pen.y;
	pen_fit(&pen, STYLE_DIM, search->found ? "" : "  (no match)", area.width, FIT_LEFT);
}

static void edit(struct search *search, struct input input)
{
	size_t length = strlen(search->text);
	mbstate_t state = { 0 };

	if (input.key == KEY_CODE_CONTROL('u')) {
		length = 0;
	} else if (input.key == KEY_CODE_BACKSPACE) {
		while (length && (search->text[--length] & 0xc0) == 0x80)
			continue;
	} else if (input_is_character(input) && length < LONGEST_SEARCH) {
		size_t added = wcrtomb(search->text + length, (wchar_t)input.key, &state);

		length += added == (size_t)-1 ? 0 : added;
	} else {
		return;
	}
	search->text[length] = '\0';
	look(search, 0);
}

static void take_input(struct app *app, struct overlay *overlay, struct input input)
{
	struct search *search = container_of(overlay, struct search, overlay);

	if (input.key == KEY_CODE_DOWN || input.key == KEY_CODE_F(3)) {
		look(search, 1);
	} else if (input.key == KEY_CODE_UP) {
		look(search, -1);
	} else if (input.key == KEY_CODE_ENTER || input.key == KEY_CODE_ESCAPE) {
		/* A live list may have gained the row since it was typed. */
		if (!search->found)
			look(search, 0);
		if (input.key == KEY_CODE_ESCAPE || !search->found)
			put_cursor_back(search);
		if (input.key == KEY_CODE_ENTER && !search->found)
			app_say(app, "No row matches \"%s\"", search->text);
		app_close_overlay(app);
	} else {
		edit(search, input);
	}
}

static void free_search(struct overlay *overlay)
{
	free(container_of(overlay, struct search, overlay));
}

static const struct hint hints[] = { { REQUEST_ENTER, "Done" },
				     { REQUEST_BACK, "Cancel" },
				     { REQUEST_UP, "Other matches" },
				     { 0 } };
static const struct overlay_type search_type = { draw, take_input, free_search, hints };

void search_open(struct app *app, struct list *list)
{
	struct search *search = memory_new(struct search);

	*search = (struct search){
		{ &search_type }, list, .found = true, .was_anchored = list->anchored, list->key
	};
	app_open_overlay(app, &search->overlay);
}
