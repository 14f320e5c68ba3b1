#include "session/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "config/output_name.h"

#define OWNER_ONLY 0600

static struct error *open_path(struct output_file *file, const char *path, int flags)
{
	flags |= O_WRONLY | O_NOCTTY | O_CLOEXEC;
	*file = (struct output_file){ open(path, flags | O_CREAT | O_EXCL, OWNER_ONLY),
				      text_copy(path) };
	file->created = file->fd >= 0;
	if (file->fd < 0 && errno == EEXIST)
		file->fd = open(path, flags);
	if (file->fd < 0 && errno == ENXIO)
		return error_new("cannot write %s: nothing is reading from it", path);
	return file->fd < 0 ? error_new("cannot write %s: %s", path, strerror(errno)) : NULL;
}

struct error *output_file_open(struct output_file *file, const char *path)
{
	if (strcmp(path, "-") != 0)
		return open_path(file, path, 0);
	*file = (struct output_file){ fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0),
				      text_copy("standard output"), .is_standard_output = true };
	return file->fd < 0 ? error_system(errno, "cannot write standard output") : NULL;
}

struct error *output_file_open_numbered(struct output_file *file,
					const struct general_settings *general)
{
	*file = NO_OUTPUT_FILE;
	TRY(output_create_numbered(general, &file->fd, &file->name));
	file->created = true;
	return NULL;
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
	TRY(open_path(file, port, wait && exists && S_ISFIFO(status.st_mode) ? 0 : O_NONBLOCK));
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
	if (file->created && !file->begun)
		unlink(file->name);
	file_close(&file->fd);
	free(file->name);
	*file = NO_OUTPUT_FILE;
}
