/* An overlay of text to read: wrapped, scrolled with the usual keys, closed with any other. */
#pragma once

#include "ui/app.h"

/*
 * Both texts are copied and made safe to show. In a line, what comes before a tab is a label,
 * and the rest hangs beside it.
 */
void text_box_open(struct app *app, const char *title, const char *text);

/* The same for many short lines, which are set in two columns where they fit. */
void text_box_open_in_columns(struct app *app, const char *title, const char *text);
