#include "session/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "config/output_name.h"
#include "import/perf_data/perf_data.h"
#include "profile/file/layout.h"

#define OWNER_ONLY 0600

/* A name that is removed again and again between opening and locking is given up. */
#define MOST_OPENINGS 10

static bool is_named(int fd, const char *path)
{
	struct stat opened, named;

	return !fstat(fd, &opened) && !stat(path, &named) && opened.st_dev == named.st_dev &&
	       opened.st_ino == named.st_ino;
}

/* Two recordings would ruin each other in a FIFO or a serial port too, but not in /dev/null. */
static bool takes_one_writer(int fd)
{
	struct stat status;

	return !fstat(fd, &status) && (!S_ISCHR(status.st_mode) || isatty(fd));
}

struct error *output_file_lock(struct output_file *file)
{
	if (!takes_one_writer(file->fd))
		return NULL;
	file->is_locked = !flock(file->fd, LOCK_EX | LOCK_NB);
	/* A file system without locks is written all the same. */
	if (file->is_locked || errno != EWOULDBLOCK)
		return NULL;
	file->created = false; /* whoever has the lock has taken the file over */
	return error_new("%s is being written by another process; wait for that, or choose another "
			 "name",
			 file->name);
}

static struct error *open_unlocked(struct output_file *file, const char *path, int flags)
{
	flags |= O_WRONLY | O_NOCTTY | O_CLOEXEC;
	*file = NO_OUTPUT_FILE;
	file->name = text_copy(path);
	file->fd = open(path, flags | O_CREAT | O_EXCL, OWNER_ONLY);
	file->created = file->fd >= 0;
	if (file->fd < 0 && errno == EEXIST)
		file->fd = open(path, flags);
	if (file->fd < 0 && errno == ENXIO)
		return error_new("cannot write %s: nothing is reading from it", path);
	return file->fd < 0 ? error_new("cannot write %s: %s", path, strerror(errno)) : NULL;
}

/* The last holder of the lock may have removed the file just before it let go. */
static struct error *open_path(struct output_file *file, const char *path, int flags,
			       bool locks_streams)
{
	for (int i = 0; i < MOST_OPENINGS; i++) {
		TRY(open_unlocked(file, path, flags));
		if (output_file_is_stream(file))
			return locks_streams ? output_file_lock(file) : NULL;
		TRY(output_file_lock(file));
		if (is_named(file->fd, path))
			return NULL;
		output_file_close(file);
	}
	return error_new("cannot write %s: it is removed as soon as it is opened", path);
}

static struct error *open_standard_output(struct output_file *file)
{
	*file = (struct output_file){ fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0),
				      text_copy("standard output"), .is_standard_output = true };
	return file->fd < 0 ? error_system(errno, "cannot write standard output") : NULL;
}

struct error *output_file_open(struct output_file *file, const char *path)
{
	if (strcmp(path, "-") != 0)
		return open_path(file, path, 0, true);
	return open_standard_output(file) ?: output_file_lock(file);
}

static struct error *refuse_recording(const struct output_file *file)
{
	struct stat status;
	char start[FILE_INPUT_START_SIZE];

	if (fstat(file->fd, &status) || !S_ISREG(status.st_mode) || !status.st_size)
		return NULL;
	AUTO_FREE char *again = text_format("/proc/self/fd/%d", file->fd);
	AUTO_CLOSE int fd =
		open(file->is_standard_output ? again : file->name, O_RDONLY | O_CLOEXEC);
	ssize_t size = fd < 0 ? -1 : read(fd, start, sizeof(start));

	/* Standard output may be a log that another user opened, and it is not emptied. */
	if (size < 0)
		return file->is_standard_output ?
			       NULL :
			       error_system(errno, "cannot tell whether %s is a recording",
					    file->name);
	if (perf_data_is_recognised(start, size) ||
	    ((size_t)size >= strlen(RECORDING_MAGIC) &&
	     !memcmp(start, RECORDING_MAGIC, strlen(RECORDING_MAGIC))))
		return error_new("%s is a recording, and an export never overwrites one; choose "
				 "another name",
				 file->name);
	return NULL;
}

struct error *output_file_open_export(struct output_file *file, const char *path,
				      const struct file_input *source)
{
	struct stat status;

	TRY(strcmp(path, "-") ? open_path(file, path, 0, false) : open_standard_output(file));
	if (!fstat(file->fd, &status) && S_ISREG(status.st_mode) &&
	    status.st_dev == source->status.st_dev && status.st_ino == source->status.st_ino)
		return error_new("%s is the recording itself; give -o another name", file->name);
	return refuse_recording(file);
}

struct error *output_file_open_numbered(struct output_file *file,
					const struct general_settings *general)
{
	*file = NO_OUTPUT_FILE;
	TRY(output_create_numbered(general, OUTPUT_EXTENSION, &file->fd, &file->name));
	file->created = true;
	return output_file_lock(file);
}

static struct error *open_port(struct output_file *file, const char *port, bool wait)
{
	struct stat status;
	bool exists = !stat(port, &status);

	/* As root, an adapter that is unplugged would otherwise become a file in /dev. */
	if (!exists && text_starts_with(port, "/dev/"))
		return error_system(errno, "cannot open general.debug_port, %s", port);
	if (exists && S_ISREG(status.st_mode) && status.st_size)
		return error_new("general.debug_port is %s, a file that would be overwritten; "
				 "remove it, or name a serial port or a FIFO",
				 port);
	/* A serial port would otherwise wait for a carrier. */
	TRY(open_path(file, port, wait && exists && S_ISFIFO(status.st_mode) ? 0 : O_NONBLOCK,
		      true));
	file->is_port = !tcgetattr(file->fd, &file->port_settings);
	if (file->is_port) {
		struct termios raw = file->port_settings;

		cfmakeraw(&raw);
		tcsetattr(file->fd, TCSANOW, &raw);
	}
	return NULL;
}

struct error *output_file_open_default(struct output_file *file,
				       const struct general_settings *general, bool wait)
{
	if (general->output_type == OUTPUT_FILE_SYSTEM)
		return output_file_open_numbered(file, general);
	if (*general->debug_port)
		return open_port(file, general->debug_port, wait);
	if (isatty(STDOUT_FILENO))
		return error_new("general.output_type is debug_output, and standard output is a "
				 "terminal; redirect it, or set general.debug_port");
	return output_file_open(file, "-");
}

bool output_file_is_stream(const struct output_file *file)
{
	struct stat status;

	return fstat(file->fd, &status) || !S_ISREG(status.st_mode);
}

struct error *output_file_begin(struct output_file *file)
{
	file->begun = true;
	file->is_stream = output_file_is_stream(file);
	if (file->created || file->is_standard_output || file->is_stream)
		return NULL;
	fchmod(file->fd, OWNER_ONLY);
	return ftruncate(file->fd, 0) ? error_system(errno, "cannot write %s", file->name) : NULL;
}

void output_file_close(struct output_file *file)
{
	if (file->is_port)
		tcsetattr(file->fd, TCSADRAIN, &file->port_settings);
	if (file->created && !file->begun && is_named(file->fd, file->name))
		unlink(file->name);
	/* Closing is not enough where the shell or a child still has the descriptor. */
	if (file->is_locked)
		flock(file->fd, LOCK_UN);
	file_close(&file->fd);
	free(file->name);
	*file = NO_OUTPUT_FILE;
}
