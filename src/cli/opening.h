/* How the commands get their run: from a file, or by sampling. */
#pragma once

#include "cli/arguments.h"
#include "session/run.h"

/* Reads a recording or a perf.data file, showing progress. Warnings go to the run's messages. */
struct error *opening_read(struct run *run, const char *path);

/* The same for the screens, which go on reading a recording that is still being sent. */
struct error *opening_follow(struct run *run, const char *path);

/* The settings file with the command line's changes. Warnings are added to the list. */
struct error *opening_settings(const struct arguments *arguments, struct settings *settings,
			       text_list *warnings);

/* Whether -a, -p or a command was given. */
bool opening_has_target(const struct arguments *arguments);

/* The plan for the target of the command line, or for the whole system if it names none. */
struct error *opening_plan(const struct arguments *arguments, const struct settings *settings,
			   struct session_plan *plan);

/* Starts sampling. Where rights are lacking, the error shows the same command under sudo. */
struct error *opening_start(struct run *run, const struct session_plan *plan,
			    const struct arguments *arguments);

/* Blocks the signals that end pitop or concern a screen, and gives a descriptor for them. */
int opening_catch_signals(bool for_screen);
