/* The keys that act on functions, whichever screen lists them. */
#include "profile/frames.h"
#include "ui/screens/screens.h"

void source_screen_show_current(struct app *app)
{
	const struct screen *screen = app_screen(app);
	uint64_t key = NO_ID;

	for (int i = 0; i < screen->pane_count; i++) {
		const struct list *pane = &screen->panes[(screen->focus + i) % screen->pane_count];

		if (table_find_column(&pane->content.table, "function") >= 0 &&
		    list_current(pane, &key))
			break;
	}
	source_screen_show(app, MIN(key, NO_ID));
}

void screens_toggle_inlines(struct app *app)
{
	struct profile *profile = app->profile;
	const key_vector *picked = &app->picks.keys[AXIS_FUNCTION];

	frames_fold_inlines(profile, !profile->inlines_folded);
	for (size_t i = picked->count; profile->inlines_folded && i-- > 0;)
		if (profile_function_is_inlined(profile, picked->items[i]))
			picks_toggle(&app->picks, AXIS_FUNCTION, picked->items[i]);
	app_filter_changed(app);
	app_say(app, "Inlined functions %s%s",
		profile->inlines_folded ? "are folded into their callers" :
					  "have rows of their own",
		profile->inlines.count > NOT_INLINED + 1 ?
			"" :
			"; none is known, since that takes debug information (-g)");
}
