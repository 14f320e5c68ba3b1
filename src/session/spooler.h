/*
 * The recordings that a session writes as it goes. A live session spools every batch to a file
 * without a name, so that it can be saved whole at any time; a saved run goes to an output file.
 */
#pragma once

#include "profile/file/writer.h"
#include "session/output_file.h"

struct spooler {
	int spool_fd;
	struct recording_writer spool;
	struct error *spool_failure; /* the spool is good up to its size, and grows no more */

	struct output_file output;
	struct recording_writer writer;
	uint64_t from; /* where the saved run starts in the session */
};

void spooler_init(struct spooler *spooler);
void spooler_free(struct spooler *spooler);

struct error *spooler_open_spool(struct spooler *spooler);

static inline bool spooler_is_saving(const struct spooler *spooler)
{
	return spooler->output.fd >= 0;
}

/* Takes the file in place of any before it, and saves the session in it from the given time on. */
struct error *spooler_start_saving(struct spooler *spooler, struct output_file *output,
				   uint64_t from);

/* Saves marks that the screens keep to themselves. */
struct error *spooler_add_marks(struct spooler *spooler, const mark_vector *marks);

/* An error is the output file's, and ends the saving. */
struct error *spooler_add(struct spooler *spooler, const struct batch *batch);

/* Makes the saved run whole up to the time. Its file stays open, and more may follow. */
struct error *spooler_end_run(struct spooler *spooler, uint64_t end_time);

/* Ends the saved run at the time, and closes its file. */
struct error *spooler_stop_saving(struct spooler *spooler, uint64_t end_time);
