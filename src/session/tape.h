/*
 * The recordings that a session writes as it goes. A live session spools every batch to a file
 * without a name, so that it can be saved whole at any time; a saved run goes to an output file.
 */
#pragma once

#include "profile/file/writer.h"
#include "session/output_file.h"

struct tape {
	int spool_fd;
	struct recording_writer spool;
	struct error *spool_failure; /* the spool is good up to its size, and grows no more */

	struct output_file output;
	struct recording_writer writer;
	uint64_t from; /* where the saved run starts in the session */
};

void tape_init(struct tape *tape);
void tape_free(struct tape *tape);

struct error *tape_open_spool(struct tape *tape);

static inline bool tape_is_saving(const struct tape *tape)
{
	return tape->output.fd >= 0;
}

/* Takes the file in place of any before it, and saves the session in it from the given time on. */
struct error *tape_start_saving(struct tape *tape, struct output_file *output, uint64_t from);

/* Saves marks that the screens keep to themselves. */
struct error *tape_add_marks(struct tape *tape, const mark_vector *marks);

/* An error is the output file's, and ends the saving. */
struct error *tape_add(struct tape *tape, const struct batch *batch);

/* Makes the saved run whole up to the time. Its file stays open, and more may follow. */
struct error *tape_end_run(struct tape *tape, uint64_t end_time);

/* Ends the saved run at the time, and closes its file. */
struct error *tape_stop_saving(struct tape *tape, uint64_t end_time);
