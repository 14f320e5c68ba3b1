#include "session/spooler.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "profile/file/excerpt.h"
#include "profile/file/reader.h"

void spooler_init(struct spooler *spooler)
{
	*spooler = (struct spooler){ .spool_fd = -1, .output = NO_OUTPUT_FILE };
}

static void close_output(struct spooler *spooler)
{
	recording_writer_free(&spooler->writer);
	output_file_close(&spooler->output);
}

void spooler_free(struct spooler *spooler)
{
	close_output(spooler);
	recording_writer_free(&spooler->spool);
	file_close(&spooler->spool_fd);
	error_free(spooler->spool_failure);
}

struct error *spooler_open_spool(struct spooler *spooler)
{
	spooler->spool_fd = file_open_temporary();
	if (spooler->spool_fd < 0)
		return error_system(errno, "cannot make a temporary file");
	return error_wrap(recording_writer_start(&spooler->spool, spooler->spool_fd),
			  "cannot write a temporary file");
}

/* Passes a result through, and gives up the output file if it is an error. */
static struct error *check_output(struct spooler *spooler, struct error *error)
{
	if (!error)
		return NULL;
	error_wrap(error, "cannot write %s", spooler->output.name);
	close_output(spooler);
	return error;
}

struct replay {
	struct recording_reader reader;
	struct spooler *spooler;
	struct error *failure;
};

static struct error *replay_batch(struct recording_reader *reader, const struct batch *batch)
{
	struct replay *replay = container_of(reader, struct replay, reader);

	if (!replay->failure)
		replay->failure =
			excerpt_add(&replay->spooler->writer, batch, replay->spooler->from);
	return NULL;
}

/* Later samples use the names and stacks that the session has defined so far. */
static struct error *copy_definitions(struct spooler *spooler)
{
	if (spooler->spool_failure)
		return error_new("%s", spooler->spool_failure->message);
	struct replay replay = { { "the session's temporary file", replay_batch }, spooler };
	struct error *error = NULL;
	uint8_t piece[65536];

	for (ssize_t done = 0, got;
	     !error && (got = pread(spooler->spool_fd, piece, sizeof(piece), done)); done += got)
		error = got < 0 ? error_system(errno, "cannot read %s", replay.reader.name) :
				  recording_reader_add(&replay.reader, piece, got);
	recording_reader_free(&replay.reader);
	return error_first(error, replay.failure);
}

struct error *spooler_start_saving(struct spooler *spooler, struct output_file *output,
				   uint64_t from)
{
	TRY(output_file_begin(output));
	close_output(spooler);
	spooler->output = *output;
	spooler->from = from;
	*output = NO_OUTPUT_FILE;
	TRY(check_output(spooler, recording_writer_start(&spooler->writer, spooler->output.fd)));
	return from ? check_output(spooler, copy_definitions(spooler)) : NULL;
}

static struct error *save(struct spooler *spooler, const struct batch *batch)
{
	if (!spooler_is_saving(spooler))
		return NULL;
	return check_output(spooler, excerpt_add(&spooler->writer, batch, spooler->from));
}

struct error *spooler_add_marks(struct spooler *spooler, const mark_vector *marks)
{
	return save(spooler, &(struct batch){ .marks = *marks });
}

static struct error *add_to_spool(struct spooler *spooler, const struct batch *batch)
{
	if (!file_temporary_may_grow(spooler->spool_fd, spooler->spool.size))
		return error_new(FILE_TEMPORARY_IS_LARGE);
	return recording_writer_add(&spooler->spool, batch);
}

struct error *spooler_add(struct spooler *spooler, const struct batch *batch)
{
	if (spooler->spool_fd >= 0 && !spooler->spool_failure)
		spooler->spool_failure = error_wrap(add_to_spool(spooler, batch),
						    "the session's temporary file cannot grow");
	return save(spooler, batch);
}

struct error *spooler_end_run(struct spooler *spooler, uint64_t end_time)
{
	return save(spooler, &(struct batch){ .end_time = end_time, .last = true });
}

struct error *spooler_stop_saving(struct spooler *spooler, uint64_t end_time)
{
	TRY(spooler_end_run(spooler, end_time));
	close_output(spooler);
	return NULL;
}
