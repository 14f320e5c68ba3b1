/* A profile with what stands behind it: a live session, or the file that it was read from. */
#pragma once

#include "session/session.h"

struct run {
	struct profile profile;
	struct session *session; /* NULL for a file */
	struct session_status status;
	text_list messages; /* for the user; the caller takes them */
	int file;
	mark_vector marks; /* set here, so that only a save puts them in a recording */
};

void run_init(struct run *run);
void run_free(struct run *run);

#define AUTO_RUN CLEANUP(run_free)

/* Called now and then while a file is read, with the share that is done. */
typedef void run_progress(void *context, double share);

/* "-" is standard input. A file that is cut short or damaged leaves a message. */
struct error *run_open(struct run *run, const char *path, run_progress *progress, void *context);

struct error *run_start(struct run *run, const struct session_plan *plan);

/* Takes in what a live session has collected since the last call. */
void run_update(struct run *run);

void run_mark(struct run *run, uint64_t time);

/* Saves all of the run so far in the next numbered file. The caller frees the path. */
struct error *run_save(const struct run *run, const struct general_settings *general, char **path);
