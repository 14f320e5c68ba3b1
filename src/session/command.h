/* A command that pitop starts. It is forked first and held, so that no instruction is missed. */
#pragma once

#include <sys/resource.h>

#include "base/error.h"
#include "base/vector.h"

enum command_output {
	COMMAND_SHARES_OUTPUT,
	COMMAND_TO_STDERR, /* standard output carries the recording */
	COMMAND_CAPTURED,  /* through a terminal of its own, whose other end is `output` */
};

struct command {
	int pid; /* 0 if there is none, or once it has been reaped */
	const char *name;
	int gate;   /* a socket: one byte says that it is held, one lets it exec, and an errno may
		       follow */
	int ended;  /* readable once it has ended; -1 before Linux 5.3 */
	int output; /* does not block */
	bool own_session;
	bool stopped_by_pitop;
	int status; /* as a shell gives it, once it has been reaped */
};

#define NO_COMMAND ((struct command){ .gate = -1, .ended = -1, .output = -1 })

/* Call this before starting any thread. */
struct error *command_fork(struct command *command, char *const *arguments,
			   enum command_output output);

/* Lets it exec, and waits to hear whether that worked. */
struct error *command_release(struct command *command);

/* Whether it has ended. It stays a zombie until command_end(). */
bool command_has_ended(const struct command *command, struct rusage *usage);

/*
 * Reaps it. If it still runs, it and the processes listed are asked to end first, and those that
 * have not two seconds later are killed.
 */
void command_end(struct command *command, const id_vector *family);

void command_free(struct command *command);
