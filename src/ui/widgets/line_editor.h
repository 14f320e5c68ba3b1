/* One line of text that the user edits with the keys of a shell. A zeroed editor is empty. */
#pragma once

#include <limits.h>

#include "ui/terminal/canvas.h"
#include "ui/terminal/input.h"

struct line_editor {
	char text[PATH_MAX];
	size_t caret; /* an offset in the text */
};

/* The text must be safe to show. The caret goes to its end. */
void line_editor_set(struct line_editor *editor, const char *text);

/* Returns whether the text changed. */
bool line_editor_input(struct line_editor *editor, struct input input);

/* Draws the part around the caret on the area's first row, and puts the terminal's cursor there. */
void line_editor_draw(const struct line_editor *editor, struct canvas *canvas, struct rect area,
		      enum style style);
