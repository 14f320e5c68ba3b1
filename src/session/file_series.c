#include "session/file_series.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "config/output_name.h"

#define MOST_TRIES 1000

void file_series_name_after(struct file_series *series, const char *path)
{
	size_t length = strlen(path) -
			(text_ends_with(path, OUTPUT_EXTENSION) ? strlen(OUTPUT_EXTENSION) : 0);
	struct stat status;

	if (!stat(path, &status) && S_ISDIR(status.st_mode))
		series->before =
			text_format("%s%spitop-", path, text_ends_with(path, "/") ? "" : "/");
	else
		series->before = text_format("%.*s-", (int)length, path);
	series->after = text_copy(OUTPUT_EXTENSION);
}

struct error *file_series_name_by_settings(struct file_series *series,
					   const struct general_settings *general)
{
	if (general->output_type != OUTPUT_FILE_SYSTEM)
		return error_new("--rotate writes files, and general.output_type is debug_output; "
				 "name them with -o");
	return output_prepare_names(general, OUTPUT_EXTENSION, &series->before, &series->after);
}

static bool is_as_it_was_left(const struct series_file *file)
{
	struct stat now;

	return !lstat(file->path, &now) && now.st_dev == file->status.st_dev &&
	       now.st_ino == file->status.st_ino && now.st_size == file->status.st_size &&
	       !memcmp(&now.st_mtim, &file->status.st_mtim, sizeof(now.st_mtim));
}

/* A name is taken where files start within one second, or the clock has been put back. */
static struct error *create(const struct file_series *series, uint64_t time_of_day,
			    struct output_file *file)
{
	time_t seconds = (time_t)(time_of_day / NS_PER_SECOND);
	struct tm local = { 0 };
	char stamp[32];

	localtime_r(&seconds, &local);
	strftime(stamp, sizeof(stamp), "%Y%m%d-%H%M%S", &local);
	for (int attempt = 1;; attempt++) {
		AUTO_FREE char *path =
			attempt == 1 ? text_format("%s%s%s", series->before, stamp, series->after) :
				       text_format("%s%s_%d%s", series->before, stamp, attempt,
						   series->after);
		int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

		if (fd >= 0) {
			*file = (struct output_file){ fd, text_copy(path), .created = true };
			return output_file_lock(file);
		}
		if (errno != EEXIST || attempt == MOST_TRIES)
			return error_new("cannot create %s: %s", path, strerror(errno));
	}
}

/* A recorder that was given this name holds the lock before it has changed anything. */
static struct error *remove_unless_taken(const struct series_file *file)
{
	if (!is_as_it_was_left(file))
		return NULL;
	AUTO_CLOSE int fd = file_open_regular(file->path);

	if (flock(fd, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK)
		return NULL;
	return unlink(file->path) ? error_system(errno, "cannot remove %s", file->path) : NULL;
}

static struct error *drop_oldest(struct file_series *series)
{
	struct series_file oldest = series->files.items[0];
	struct error *error = series->keep ? remove_unless_taken(&oldest) : NULL;

	free(oldest.path);
	vector_remove(&series->files, 0);
	return error;
}

/* If another file has taken its name meanwhile, the numbers will not match. */
static void note_final_state(struct series_file *file)
{
	struct stat now;

	if (!lstat(file->path, &now)) {
		file->status.st_size = now.st_size;
		file->status.st_mtim = now.st_mtim;
	}
}

struct error *file_series_open_next(struct file_series *series, uint64_t time_of_day,
				    struct output_file *file)
{
	if (series->files.count)
		note_final_state(vector_last(&series->files));
	TRY(create(series, time_of_day, file));
	vector_push(&series->files, (struct series_file){ text_copy(file->name) });
	fstat(file->fd, &vector_last(&series->files)->status);
	return series->files.count > MAX(series->keep, 1) ? drop_oldest(series) : NULL;
}

void file_series_free(struct file_series *series)
{
	vector_for_each(file, &series->files)
		free(file->path);
	vector_free(&series->files);
	free(series->before);
	free(series->after);
}
