#include "import/file_input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "base/file.h"

static ssize_t read_fully(const struct file_input *input, uint8_t *bytes, size_t size,
			  uint64_t offset)
{
	size_t done = 0;

	while (done < size) {
		ssize_t got = input->seekable ? pread(input->fd, bytes + done, size - done,
						      (off_t)(input->base + offset + done)) :
						read(input->fd, bytes + done, size - done);

		if (got < 0 && errno == EAGAIN)
			poll(&(struct pollfd){ input->fd, POLLIN }, 1, -1);
		else if (got < 0 && errno != EINTR)
			return -1;
		if (!got)
			break;
		done += MAX(got, 0);
	}
	return (ssize_t)done;
}

struct error *file_input_open(struct file_input *input, const char *path)
{
	bool is_standard = !strcmp(path, "-");

	*input = NO_FILE_INPUT;
	if (is_standard && isatty(STDIN_FILENO))
		return error_usage(
			"\"-\" reads a recording from standard input, which is a terminal");
	input->name = is_standard ? "standard input" : path;
	input->fd = is_standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) :
				  open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
	if (input->fd < 0 || fstat(input->fd, &input->status))
		return error_system(errno, "cannot open %s", path);
	if (S_ISDIR(input->status.st_mode))
		return NULL;
	input->seekable = S_ISREG(input->status.st_mode);
	input->is_stream = !input->seekable;
	if (input->seekable)
		input->base = MAX(lseek(input->fd, 0, SEEK_CUR), 0);
	ssize_t got = read_fully(input, input->start, sizeof(input->start), 0);

	if (got < 0)
		return error_system(errno, "cannot read %s", input->name);
	input->start_size = got;
	return NULL;
}

void file_input_show_progress(const struct file_input *input)
{
	if (input->progress)
		input->progress(input->context, input->done,
				input->seekable ? input->status.st_size : 0);
}

ssize_t file_input_read(struct file_input *input, void *bytes, size_t size, uint64_t offset)
{
	size_t known = offset < input->start_size ? MIN(size, input->start_size - offset) : 0;

	if (known)
		memcpy(bytes, input->start + offset, known);
	ssize_t got = read_fully(input, (uint8_t *)bytes + known, size - known, offset + known);

	if (got < 0)
		return -1;
	input->done += known + got;
	file_input_show_progress(input);
	return (ssize_t)known + got;
}

struct error *file_input_make_seekable(struct file_input *input)
{
	if (input->seekable)
		return NULL;
	AUTO_CLOSE int copy = file_open_temporary();
	uint8_t bytes[65536];

	for (ssize_t got; (got = file_input_read(input, bytes, sizeof(bytes), input->done));) {
		if (got < 0)
			return error_system(errno, "cannot read %s", input->name);
		if (!file_write_all(copy, bytes, got))
			return error_system(
				errno, "cannot copy %s to a temporary file (TMPDIR says where)",
				input->name);
	}
	if (dup3(copy, input->fd, O_CLOEXEC) < 0)
		return error_system(errno, "cannot read %s", input->name);
	input->seekable = true;
	input->status.st_size = (off_t)input->done;
	input->done = 0;
	return NULL;
}

void file_input_close(struct file_input *input)
{
	file_close(&input->fd);
}
