/* The screens. */
#pragma once

#include "session/run.h"

struct ui_plan {
	struct run *run;
	struct settings *settings;
	const char *settings_path; /* NULL: the default file */
	/*
	 * A signalfd for SIGWINCH, SIGTSTP, SIGCONT and the signals that end pitop. They must have
	 * been blocked before the session's threads started.
	 */
	int signals;
	/* If set, the run has not started: the user picks a process to attach to with this plan. */
	const struct session_plan *attach;
};

/* Whether there is a terminal to show them on. */
bool ui_is_possible(void);

/* Finds out what would keep them from opening, before a command is started for them. */
struct error *ui_check_terminal(void);

/*
 * Returns when the user quits, a signal comes or the terminal closes. Sets `signal` to 0, to that
 * signal or to SIGHUP.
 */
struct error *ui_run(const struct ui_plan *plan, int *signal);
