#include "session/run.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "profile/file/reader.h"
#include "profile/file/writer.h"

void run_init(struct run *run)
{
	*run = (struct run){ .status = { SESSION_ENDED, .stops_at = TIME_NEVER }, .file = -1 };
	profile_init(&run->profile);
}

void run_free(struct run *run)
{
	session_free(run->session);
	profile_free(&run->profile);
	text_list_free(&run->messages);
	vector_free(&run->marks);
	file_close(&run->file);
}

struct loader {
	struct recording_reader reader;
	struct run *run;
	uint64_t file_size;
	run_progress *progress;
	void *context;
};

static struct error *load_batch(struct recording_reader *reader, const struct batch *batch)
{
	struct loader *loader = container_of(reader, struct loader, reader);

	if (loader->progress && loader->file_size)
		loader->progress(loader->context, (double)reader->size / (double)loader->file_size);
	return profile_apply(&loader->run->profile, batch);
}

struct error *run_open(struct run *run, const char *path, run_progress *progress, void *context)
{
	bool is_input = !strcmp(path, "-");
	struct stat status;

	if (is_input && isatty(STDIN_FILENO))
		return error_usage(
			"\"-\" reads a recording from standard input, which is a terminal");
	run->file = is_input ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) :
			       open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
	if (run->file < 0 || fstat(run->file, &status))
		return error_system(errno, "cannot open %s", path);
	struct loader loader = { { run->file, is_input ? "standard input" : path, load_batch },
				 run,
				 status.st_size,
				 progress,
				 context };

	TRY(recording_read(&loader.reader));
	if (loader.reader.warning)
		vector_push(&run->messages, text_make_safe(loader.reader.warning));
	run->status.spool_fd = run->file;
	run->status.spool_size = loader.reader.size;
	return NULL;
}

struct error *run_start(struct run *run, const struct session_plan *plan)
{
	TRY(session_start(plan, &run->session));
	run_update(run);
	return NULL;
}

void run_update(struct run *run)
{
	if (run->session)
		run->status = session_update(run->session, &run->profile, &run->messages);
}

void run_mark(struct run *run, uint64_t time)
{
	vector_push(&run->marks, (struct mark_record){ time });
	vector_push(&run->profile.marks, (struct mark_record){ time });
	if (run->session)
		session_mark(run->session, time);
}

struct error *run_save(const struct run *run, const struct general_settings *general, char **path)
{
	AUTO_OUTPUT_FILE struct output_file file = NO_OUTPUT_FILE;
	struct recording_writer writer;

	TRY(output_file_open_numbered(&file, general));
	struct error *error = recording_writer_start_copy(&writer, file.fd, run->status.spool_fd,
							  run->status.spool_size);

	if (!error)
		error = recording_writer_add(&writer,
					     &(struct batch){ .last = true, .marks = run->marks });
	recording_writer_free(&writer);
	if (error)
		return error_wrap(error, "cannot write %s", file.name);
	*path = text_copy(file.name);
	return output_file_begin(&file);
}
