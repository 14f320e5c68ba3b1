/* The frame and the prose that the dialogs have in common. */
#pragma once

#include "ui/app.h"
#include "ui/widgets/line_editor.h"

/* Of a whole dialog: it fills a usual terminal, and its lines stay readable on a wider one. */
#define PANEL_WIDTH 80

/* The room that a panel of this width has inside, on the screen. */
struct rect panel_room(struct rect screen, int width);

/*
 * Draws a panel with so many rows inside, or as many as fit, and returns its inside. On a very
 * low screen it takes all of it, and has a title line in place of a frame.
 */
struct rect panel_draw(struct app *app, struct rect screen, const char *title, int width, int rows);

/* Takes as many of the wanted rows as there are to spare. */
static inline int panel_grant(int *spare, int wanted)
{
	int granted = CLAMP(wanted, 0, *spare);

	*spare -= granted;
	return granted;
}

/* How many rows the text takes inside a panel. NULL takes none. */
int panel_text_rows(const char *text, struct rect inside);

/* Writes wrapped text. If the area is too low for it, its last line ends in an ellipsis. */
void panel_write(struct app *app, struct rect area, enum style style, const char *text);

void panel_rule(struct app *app, struct rect area);

/* A prompt, and the text that is being typed after it. */
void panel_field(struct app *app, struct rect area, const struct line_editor *editor);
