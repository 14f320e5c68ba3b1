/* A column chart over the timeline's view. All charts share its gutter, so they line up. */
#pragma once

#include "base/text.h"
#include "ui/state/time_window.h"
#include "ui/terminal/canvas.h"

/* The part of an area that a chart's columns take; the rest is for its labels. */
struct rect chart_columns(struct rect area);

/* The stretch of time of a column, and the column that holds a time (or -1). */
struct interval chart_column_time(const struct time_window *window, int column);
int chart_column_at(const struct time_window *window, uint64_t time);

/*
 * Draws one value for each column, scaled so that `top` fills the height. A negative value is no
 * reading, and stays blank. The columns of the interval get the style, and the others are dim.
 */
void chart_draw(const struct canvas *canvas, struct rect columns, const struct time_window *window,
		const double *values, double top, enum style style);

/* A round number at or above the value; and a number in at most four columns: 950, 12k, 3.4M. */
double chart_round_up(double value);
struct number_text chart_short_number(double value);

/*
 * Writes the top of a chart's scale into its gutter: "3 threads". Where the two do not fit side by
 * side, the unit goes under the number, or is cut short. Returns how many rows it took.
 */
int chart_draw_scale(const struct canvas *canvas, struct rect gutter, const char *number,
		     const char *unit);
