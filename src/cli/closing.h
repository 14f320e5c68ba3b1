/* How a session comes to its end with no screen up: signals, messages and the exit status. */
#pragma once

#include "cli/console.h"
#include "session/run.h"

/* Set the first two members of a zeroed one. */
struct closing {
	struct run *run;
	int signals; /* from opening_catch_signals() */

	struct progress progress;
	int first_signal, last_signal;	  /* of those that told pitop to stop; 0 if none did */
	bool command_got_signal;	  /* the terminal sent the first one to the command too */
	uint64_t asked_at, last_asked_at; /* when the session was told to end; 0 if it was not */
	enum command_fate command_fate;	  /* as last asked for */
};

/* Ends the session because its screens were left: by this signal, or by a key if it is 0. */
void closing_after_screens(struct closing *closing, int signal);

/* Waits until the recording is complete. A launched command may still be running then. */
void closing_await_recording(struct closing *closing, bool show_progress);

/* Then waits for such a command. Returns the error that ended the session early, if one did. */
struct error *closing_finish(struct closing *closing);

/* Once finished: the launched command's status as a shell gives it, or that of pitop's signal. */
int closing_exit_status(const struct closing *closing);
