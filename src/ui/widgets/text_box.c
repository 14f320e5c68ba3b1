#include "ui/widgets/text_box.h"

#include "base/wrap.h"

#define WIDEST_TEXT 96
#define MARGIN 1
#define LABEL_GAP 2
#define COLUMN_GAP 2

struct paragraph {
	char *label, *text;
};

struct text_box {
	struct overlay overlay;
	char *title;
	VECTOR(struct paragraph) paragraphs;
	int label_width, text_width;
	bool in_columns;
	int top, page;
};

/* Each line has its label, or NULL, at the same index. */
struct set_text {
	text_list lines;
	VECTOR(const char *) labels;
};

static struct set_text set_text(const struct text_box *box, int width)
{
	struct set_text set = { 0 };

	vector_for_each(paragraph, &box->paragraphs) {
		const char *label = paragraph->label;

		wrap_text(paragraph->text, width - (label ? box->label_width : 0), &set.lines);
		for (; set.labels.count < set.lines.count; label = label ? "" : NULL)
			vector_push(&set.labels, label);
	}
	return set;
}

static void draw(struct app *app, struct overlay *overlay, struct rect screen)
{
	struct text_box *box = container_of(overlay, struct text_box, overlay);
	int frame = 2 + 2 * MARGIN, natural = box->label_width + box->text_width;
	int columns = box->in_columns && 2 * natural + COLUMN_GAP + frame <= screen.width ? 2 : 1;
	int width = CLAMP(natural, 1, MIN(WIDEST_TEXT, screen.width - frame));
	struct set_text set = set_text(box, width);
	int count = (int)set.lines.count, rows = (count + columns - 1) / columns;
	int outer = MAX(columns * (width + COLUMN_GAP) - COLUMN_GAP, text_width(box->title));
	struct rect area = rect_centred(screen, outer + frame, rows + 2);
	struct rect inside = canvas_box(&app->canvas, area, box->title, true);

	box->page = MAX(inside.height, 1);
	box->top = CLAMP(box->top, 0, rows - inside.height);
	for (int line = 0; line < count; line++) {
		struct pen pen = canvas_pen(&app->canvas, inside, line % rows - box->top);

		pen.x += MARGIN + line / rows * (width + COLUMN_GAP);
		if (set.labels.items[line])
			pen_fit(&pen, STYLE_TITLE, set.labels.items[line], box->label_width,
				FIT_LEFT);
		pen_text(&pen, STYLE_PLAIN, set.lines.items[line]);
	}
	if (box->top + inside.height < rows) {
		struct pen pen = canvas_pen(&app->canvas, area, area.height - 1);

		pen.x += 2;
		pen_text(&pen, STYLE_ACCENT, " ↓ more ");
	}
	text_list_free(&set.lines);
	vector_free(&set.labels);
}

static void take_input(struct app *app, struct overlay *overlay, struct input input)
{
	struct text_box *box = container_of(overlay, struct text_box, overlay);
	enum request request = keys_request(input);

	if (request == REQUEST_UP || input.key == KEY_CODE_WHEEL_UP)
		box->top--;
	else if (request == REQUEST_DOWN || input.key == KEY_CODE_WHEEL_DOWN)
		box->top++;
	else if (request == REQUEST_PAGE_UP || request == REQUEST_PAGE_DOWN)
		box->top += request == REQUEST_PAGE_UP ? -box->page : box->page;
	else if (request == REQUEST_FIRST || request == REQUEST_LAST)
		box->top = request == REQUEST_FIRST ? 0 : INT16_MAX;
	else if (input.key != KEY_CODE_RELEASE)
		app_close_overlay(app);
}

static void free_box(struct overlay *overlay)
{
	struct text_box *box = container_of(overlay, struct text_box, overlay);

	vector_for_each(paragraph, &box->paragraphs) {
		free(paragraph->label);
		free(paragraph->text);
	}
	vector_free(&box->paragraphs);
	free(box->title);
	free(box);
}

static const struct hint hints[] = { { REQUEST_BACK, "Back" }, { REQUEST_UP, "Scroll" }, { 0 } };
static const struct overlay_type text_box_type = { draw, take_input, free_box, hints };

static void open_box(struct app *app, const char *title, const char *text, bool in_columns)
{
	struct text_box *box = memory_new(struct text_box);
	AUTO_FREE char *copy = text_copy(text);

	*box = (struct text_box){ { &text_box_type },
				  text_make_safe(text_copy(title)),
				  .in_columns = in_columns };
	for (char *rest = copy, *line; (line = strsep(&rest, "\n")) && (rest || *line);) {
		const char *label = strchr(line, '\t') ? text_make_safe(strsep(&line, "\t")) : NULL;

		vector_push(&box->paragraphs,
			    (struct paragraph){ label ? text_copy(label) : NULL,
						text_copy(text_make_safe(line)) });
		box->label_width = MAX(box->label_width,
				       label ? text_width(label) + LABEL_GAP - in_columns : 0);
		box->text_width = MAX(box->text_width, text_width(line));
	}
	app_open_overlay(app, &box->overlay);
}

void text_box_open(struct app *app, const char *title, const char *text)
{
	open_box(app, title, text, false);
}

void text_box_open_in_columns(struct app *app, const char *title, const char *text)
{
	open_box(app, title, text, true);
}
