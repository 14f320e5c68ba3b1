#include "ui/widgets/chart.h"

#include <math.h>
#include <stdio.h>

#define GUTTER 10
#define LEAST_WIDTH_WITH_GUTTER 40
#define EIGHTHS 8

struct rect chart_columns(struct rect area)
{
	if (area.width >= LEAST_WIDTH_WITH_GUTTER) {
		rect_take_left(&area, GUTTER);
		area.width--;
	}
	return area;
}

struct interval chart_column_time(const struct time_window *window, int column)
{
	return interval_part(window->view, CLAMP(column, 0, window->columns - 1), window->columns);
}

int chart_column_at(const struct time_window *window, uint64_t time)
{
	if (time < window->view.from || time > window->view.to)
		return -1;
	double share = (double)(time - window->view.from) / (double)interval_length(window->view);

	return MIN((int)(share * window->columns), window->columns - 1);
}

void chart_draw(const struct canvas *canvas, struct rect columns, const struct time_window *window,
		const double *values, double top, enum style style)
{
	for (int row = 0; row < columns.height; row++) {
		struct pen pen = canvas_pen(canvas, columns, row);
		int below = (columns.height - 1 - row) * EIGHTHS;

		for (int i = 0; i < MIN(columns.width, window->columns); i++) {
			bool chosen =
				interval_overlap(chart_column_time(window, i), window->interval);
			double share = top > 0 ? MIN(values[i] / top, 1) : 0;
			int level = (int)lround(share * columns.height * EIGHTHS);

			if (values[i] > 0)
				pen_level(&pen, chosen ? style : STYLE_DIM, MAX(level, 1) - below);
			else
				pen_text(&pen, STYLE_DIM, values[i] == 0 && !below ? "·" : " ");
		}
	}
}

double chart_round_up(double value)
{
	static const double steps[] = { 1, 1.5, 2, 3, 4, 5, 6, 8, 10 };
	double power = value > 0 ? pow(10, floor(log10(value))) : 1;

	array_for_each(step, steps)
		if (*step * power >= value)
			return *step * power;
	return value;
}

struct number_text chart_short_number(double value)
{
	static const char *const prefixes[] = { "", "k", "M", "G", "T", "P", "E" };
	struct number_text number;
	size_t prefix = 0;

	for (; value >= 999.5 && prefix + 1 < ARRAY_SIZE(prefixes); prefix++)
		value /= 1000;
	snprintf(number.text, sizeof(number.text), value < 9.95 ? "%.2g%s" : "%.0f%s", value,
		 prefixes[prefix]);
	return number;
}

int chart_draw_scale(const struct canvas *canvas, struct rect gutter, const char *number,
		     const char *unit)
{
	bool stacks = gutter.height > 1 && text_width(number) + 1 + text_width(unit) > gutter.width;
	AUTO_FREE char *both = text_format("%s%s%s", number, *unit ? " " : "", unit);
	struct pen first = canvas_pen(canvas, gutter, 0), second = canvas_pen(canvas, gutter, 1);

	pen_fit(&first, STYLE_DIM, stacks ? number : both, gutter.width, FIT_RIGHT);
	if (stacks)
		pen_fit(&second, STYLE_DIM, unit, gutter.width, FIT_RIGHT);
	return 1 + stacks;
}
