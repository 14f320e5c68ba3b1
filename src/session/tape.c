#include "session/tape.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "profile/file/excerpt.h"
#include "profile/file/reader.h"

void tape_init(struct tape *tape)
{
	*tape = (struct tape){ .spool_fd = -1, .output = NO_OUTPUT_FILE };
}

static void close_output(struct tape *tape)
{
	recording_writer_free(&tape->writer);
	output_file_close(&tape->output);
}

void tape_free(struct tape *tape)
{
	close_output(tape);
	recording_writer_free(&tape->spool);
	file_close(&tape->spool_fd);
	error_free(tape->spool_failure);
}

struct error *tape_open_spool(struct tape *tape)
{
	tape->spool_fd = file_open_temporary();
	if (tape->spool_fd < 0)
		return error_system(errno, "cannot make a temporary file");
	return error_wrap(recording_writer_start(&tape->spool, tape->spool_fd),
			  "cannot write a temporary file");
}

/* Passes a result through, and gives up the output file if it is an error. */
static struct error *check_output(struct tape *tape, struct error *error)
{
	if (!error)
		return NULL;
	error_wrap(error, "cannot write %s", tape->output.name);
	close_output(tape);
	return error;
}

struct replay {
	struct recording_reader reader;
	struct tape *tape;
	struct error *failure;
};

static struct error *replay_batch(struct recording_reader *reader, const struct batch *batch)
{
	struct replay *replay = container_of(reader, struct replay, reader);

	if (!replay->failure)
		replay->failure = excerpt_add(&replay->tape->writer, batch, replay->tape->from);
	return NULL;
}

/* Later samples use the names and stacks that the session has defined so far. */
static struct error *copy_definitions(struct tape *tape)
{
	if (tape->spool_failure)
		return error_new("%s", tape->spool_failure->message);
	struct replay replay = { { "the session's temporary file", replay_batch }, tape };
	struct error *error = NULL;
	uint8_t piece[65536];

	for (ssize_t done = 0, got;
	     !error && (got = pread(tape->spool_fd, piece, sizeof(piece), done)); done += got)
		error = got < 0 ? error_system(errno, "cannot read %s", replay.reader.name) :
				  recording_reader_add(&replay.reader, piece, got);
	recording_reader_free(&replay.reader);
	return error_first(error, replay.failure);
}

struct error *tape_start_saving(struct tape *tape, struct output_file *output, uint64_t from)
{
	TRY(output_file_begin(output));
	close_output(tape);
	tape->output = *output;
	tape->from = from;
	*output = NO_OUTPUT_FILE;
	TRY(check_output(tape, recording_writer_start(&tape->writer, tape->output.fd)));
	return from ? check_output(tape, copy_definitions(tape)) : NULL;
}

static struct error *save(struct tape *tape, const struct batch *batch)
{
	if (!tape_is_saving(tape))
		return NULL;
	return check_output(tape, excerpt_add(&tape->writer, batch, tape->from));
}

struct error *tape_add_marks(struct tape *tape, const mark_vector *marks)
{
	return save(tape, &(struct batch){ .marks = *marks });
}

static struct error *add_to_spool(struct tape *tape, const struct batch *batch)
{
	if (!file_temporary_may_grow(tape->spool_fd, tape->spool.size))
		return error_new(FILE_TEMPORARY_IS_LARGE);
	return recording_writer_add(&tape->spool, batch);
}

struct error *tape_add(struct tape *tape, const struct batch *batch)
{
	if (tape->spool_fd >= 0 && !tape->spool_failure)
		tape->spool_failure = error_wrap(add_to_spool(tape, batch),
						 "the session's temporary file cannot grow");
	return save(tape, batch);
}

struct error *tape_end_run(struct tape *tape, uint64_t end_time)
{
	return save(tape, &(struct batch){ .end_time = end_time, .last = true });
}

struct error *tape_stop_saving(struct tape *tape, uint64_t end_time)
{
	TRY(tape_end_run(tape, end_time));
	close_output(tape);
	return NULL;
}
