/* Sampler settings and General settings: the rows of the table of options that have a title. */
#include "sampling/samplers/samplers.h"
#include "sampling/trace_points/trace_point.h"
#include "ui/dialogs/dialogs.h"
#include "ui/dialogs/menu.h"

struct settings_list {
	struct menu menu;
	/* Finding a caveat opens the event, so they are kept until the settings change. */
	struct settings seen;
	text_list caveats; /* for each option, or NULL */
};

static struct settings_list *settings_list_of(struct menu *menu)
{
	return container_of(menu, struct settings_list, menu);
}

static void find_caveats(struct settings_list *self, const struct settings *settings)
{
	/* A difference in padding alone would only repeat the search. */
	// NOLINTNEXTLINE(bugprone-suspicious-memory-comparison)
	if (self->caveats.count && !memcmp(&self->seen, settings, sizeof(*settings)))
		return;
	memcpy(&self->seen, settings, sizeof(*settings));
	text_list_free(&self->caveats);
	vector_for_each(option, &samplers_options()->rows)
		vector_push(&self->caveats, option->sampler == self->menu.sampler ?
						    trace_point_caveat(option, settings) :
						    NULL);
}

static void add_option(struct menu *menu, const struct settings_option *option,
		       const struct settings *settings)
{
	size_t index = option - samplers_options()->rows.items;
	const char *caveat = settings_list_of(menu)->caveats.items[index];
	AUTO_FREE char *value = settings_option_format(option, settings);
	enum style style = *value ? STYLE_STRONG : STYLE_DIM;

	if (!*value)
		text_append(&value, "(not set)");
	if (option->unit)
		text_append(&value, " %s", option->unit);
	if (caveat)
		text_append(&value, "  (%s)", caveat);
	menu_add(menu, (struct menu_row){ index, option->title, value,
					  .value_style = caveat ? STYLE_WARM : style });
}

static void fill(struct app *app, struct menu *menu)
{
	find_caveats(settings_list_of(menu), app->plan.settings);
	vector_for_each(option, &samplers_options()->rows)
		if (option->sampler == menu->sampler && option->title)
			add_option(menu, option, app->plan.settings);
}

static void choose(struct app *app, UNUSED struct menu *menu, uint64_t index)
{
	dialog_open_field(app, &samplers_options()->rows.items[index]);
}

static char *explain(UNUSED struct app *app, struct menu *menu, uint64_t index)
{
	const struct settings_option *option = &samplers_options()->rows.items[index];

	return text_format("%s\n%s", option->help,
			   settings_list_of(menu)->caveats.items[index] ?: "");
}

static void free_list(struct menu *menu)
{
	text_list_free(&settings_list_of(menu)->caveats);
}

static const struct menu_type settings_list = {
	.size = sizeof(struct settings_list),
	.fill = fill,
	.choose = choose,
	.explain = explain,
	.explanation_rows = 4,
	.free = free_list,
	.when_empty = "This sampler has no settings.",
};

void dialog_open_settings(struct app *app, sampler_id sampler)
{
	AUTO_FREE char *title =
		sampler == SAMPLER_NONE ?
			text_copy("General settings") :
			text_format("%s › Sampler settings", sampler_type_of(sampler)->name);

	menu_open(app, &settings_list, sampler, title);
}
