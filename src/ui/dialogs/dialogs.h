/* The dialogs, which follow those of the phone's profiler. Each opens as an overlay. */
#pragma once

#include "config/options.h"
#include "ui/app.h"

/* The sampler list, from which the next three are reached. */
void dialog_open_samplers(struct app *app);

/* A sampler's settings; with SAMPLER_NONE, the general ones. */
void dialog_open_settings(struct app *app, sampler_id sampler);

void dialog_open_field(struct app *app, const struct settings_option *option);
void dialog_open_info(struct app *app, sampler_id sampler);

/* Only while no run has started. */
void dialog_open_run_command(struct app *app);

/* Offers to write the interval, or the table on screen, to a new file. */
void dialog_open_export(struct app *app);

/* Shows the next measure, or offers to enable its sampler if that is off. */
void dialog_next_measure(struct app *app);
