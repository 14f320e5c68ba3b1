#include "ui/widgets/blind_spot_band.h"

#include "base/wrap.h"
#include "profile/blind_spots.h"
#include "ui/screens/screens.h"

/* The tables keep five rows of six. The header has both shares in any case. */
#define ROWS_PER_WARNING_ROW 6

struct warning {
	bool is_due;
	double percent;
	const char *function, *cause;
};

/* The live interval moves on, and a band that came and went with it would shake the tables. */
static struct blind_spots shown_spots(const struct app *app)
{
	if (app->window.mode == TIME_FOLLOWING)
		return blind_spots_of_run(app->profile, app_measure(app));
	return blind_spots_of_selection(&app->selection);
}

/* The first is cut if it must be. A second is shown whole, or not at all. */
static void add_lines(const struct warning *warning, int width, size_t most, text_list *lines)
{
	AUTO_FREE char *text =
		text_format("%.1f%% %s: %s", warning->percent, warning->function, warning->cause);
	size_t before = lines->count;

	wrap_text(text, width, lines);
	size_t kept = lines->count <= most ? lines->count : before ?: most;

	while (lines->count > kept)
		free(lines->items[--lines->count]);
}

void blind_spot_band_draw(const struct app *app, struct rect *area)
{
	if (!app_measure(app) || area->width < SEVERAL_PANES_WIDTH)
		return;
	struct blind_spots spots = shown_spots(app);
	struct blind_spot_facts facts = blind_spot_facts_of(app->profile);
	struct warning warnings[] = {
		{ blind_spots_much_unsampled(&spots), cell_percent(spots.unsampled, spots.all).real,
		  UNSAMPLED, blind_spots_why_unsampled(&facts) },
		{ blind_spots_much_truncated(&spots),
		  cell_percent(spots.truncated.weight, spots.listed).real, TRUNCATED,
		  blind_spots_why_truncated(&spots, &facts) },
	};
	size_t larger = warnings[1].percent > warnings[0].percent;
	AUTO_TEXT_LIST text_list lines = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(warnings); i++)
		if (warnings[i ^ larger].is_due)
			add_lines(&warnings[i ^ larger], area->width - 2,
				  area->height / ROWS_PER_WARNING_ROW, &lines);
	struct rect band = rect_take_bottom(area, (int)lines.count);

	vector_for_each(line, &lines) {
		struct pen pen = canvas_pen(&app->canvas, band, (int)(line - lines.items));

		pen_format(&pen, STYLE_WARM, " %s", *line);
	}
}
