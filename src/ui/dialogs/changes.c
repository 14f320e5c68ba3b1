#include "ui/dialogs/changes.h"

#include "config/settings_file.h"
#include "sampling/samplers/samplers.h"

static struct error *apply(struct app *app, const struct settings_option *option, const char *text,
			   text_list *warnings)
{
	TRY(settings_option_set(option, text, app->plan.settings, warnings));
	run_limit_history(app->plan.run, app->plan.settings->general.history_mb);
	if (run_has_target(app->plan.run))
		session_change_settings(app->plan.run->session, app->plan.settings);
	return NULL;
}

struct error *change_setting(struct app *app, const struct settings_option *option,
			     const char *text)
{
	AUTO_TEXT_LIST text_list warnings = { 0 };

	TRY(apply(app, option, text, &warnings));
	AUTO_ERROR struct error *unsaved = settings_save_value(
		samplers_options(), app->plan.settings_path, option, text, NULL);

	if (unsaved)
		app_say(app, "Changed until pitop ends, but not saved: %s", unsaved->message);
	else if (warnings.count)
		app_say(app, "%s", warnings.items[0]);
	else if (!run_has_target(app->plan.run))
		app_say(app, "Saved for the next run; %s",
			app_is_live(app) ? change_lacks_target(app) :
					   "nothing is being sampled now");
	return NULL;
}

void change_sampler(struct app *app, sampler_id sampler, bool enabled)
{
	AUTO_ERROR struct error *error = change_setting(
		app, settings_switch_of(samplers_options(), sampler), enabled ? "true" : "false");

	if (error)
		app_say(app, "Not changed: %s", error->message);
}

bool change_enable_for_session(struct app *app, sampler_id sampler)
{
	AUTO_TEXT_LIST text_list warnings = { 0 };
	AUTO_ERROR struct error *error =
		apply(app, settings_switch_of(samplers_options(), sampler), "true", &warnings);

	if (error)
		app_say(app, "Not enabled: %s", error->message);
	else if (warnings.count)
		app_say(app, "%s", warnings.items[0]);
	return !error;
}

struct state_record change_sampler_state(const struct app *app, sampler_id sampler)
{
	if (!app->plan.run->session)
		return (struct state_record){ .state = STATE_OFF };
	return profile_sampler_state(app->profile, sampler_type_of(sampler)->id);
}

const char *change_lacks_target(const struct app *app)
{
	if (run_has_target(app->plan.run))
		return NULL;
	if (app_is_live(app))
		return "another pitop is sampling";
	if (app->plan.attach)
		return "no process is picked yet";
	return app->plan.run->session ? "the session has ended" : "this is a recording";
}
