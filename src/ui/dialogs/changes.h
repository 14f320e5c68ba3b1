/* Changes of settings from the dialogs, and what the session makes of them. */
#pragma once

#include "config/options.h"
#include "ui/app.h"

/*
 * Applies the value to the running session, saves that one key, and tells the user how it went.
 * A wrong value is an error and changes nothing. One that cannot be saved is still applied.
 */
struct error *change_setting(struct app *app, const struct settings_option *option,
			     const char *text);

/* The same for a sampler's switch. A refusal is told too. */
void change_sampler(struct app *app, sampler_id sampler, bool enabled);

/* Switches a sampler on until pitop ends, and saves nothing. A refusal is told, and gives false. */
bool change_enable_for_session(struct app *app, sampler_id sampler);

/* The sampler's state in this session. A file's states are not this machine's, so they are off. */
struct state_record change_sampler_state(const struct app *app, sampler_id sampler);

/* Why a change can have no effect on what is shown, or NULL while there is a target. */
const char *change_lacks_target(const struct app *app);
