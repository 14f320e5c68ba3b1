#include "runtimes/perf_map/jit_file.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

/* Files are stamped by a clock that lags by up to one tick. */
#define STAMP_LAG (10 * NS_PER_MS)

/* In /proc/PID/stat, counted from the name, which is field 2. */
#define START_TIME_FIELD (22 - 2)

/* The last number on a line of /proc/PID/status. */
static bool last_number(const char *status, const char *key, uint64_t *value)
{
	const char *line = strstr(status, key), *end = line ? strchr(line + 1, '\n') : NULL;
	const char *tab = end ? memrchr(line, '\t', end - line) : NULL;

	if (tab)
		*value = strtoull(tab, NULL, 10);
	return tab;
}

static bool read_birth(uint32_t pid, uint64_t *born)
{
	AUTO_FREE char *stat = file_read_text("/proc/%u/stat", pid);
	const char *field = stat ? strrchr(stat, ')') : NULL;

	for (int i = 0; field && i < START_TIME_FIELD; i++)
		field = strchr(field + 1, ' ');
	if (field)
		*born = clock_read(CLOCK_REALTIME) - clock_read(CLOCK_BOOTTIME) +
			strtoull(field, NULL, 10) * (NS_PER_SECOND / sysconf(_SC_CLK_TCK));
	return field;
}

void jit_file_open(struct jit_file *file, uint32_t pid)
{
	AUTO_FREE char *status = file_read_text("/proc/%u/status", pid);
	AUTO_FREE char *folder = text_format("/proc/%u/root/tmp", pid);
	uint64_t own_pid = pid, owner;

	*file = (struct jit_file){ .folder = -1, .fd = -1 };
	/* The last user id is the one that new files get. */
	if (!status || !last_number(status, "\nUid:", &owner) || !read_birth(pid, &file->born))
		return;
	last_number(status, "\nNSpid:", &own_pid);
	snprintf(file->name, sizeof(file->name), "perf-%u.map", (uint32_t)own_pid);
	file->owner = owner;
	file->folder = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
	/* A zombie has no root any more. Outside a container, its /tmp was pitop's. */
	if (file->folder < 0 && own_pid == pid)
		file->folder = open("/tmp", O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static size_t tail_size(const struct jit_file *file)
{
	return MIN(file->offset, JIT_FILE_TAIL);
}

static bool read_tail(const struct jit_file *file, char *tail)
{
	ssize_t size = tail_size(file);

	return pread(file->fd, tail, size, file->offset - size) == size;
}

/* When the file was last written, on the samples' clock. Its owner can set that to anything. */
static uint64_t written_by(const struct jit_file *file, uint64_t no_earlier)
{
	struct stat status;
	uint64_t age = 0;

	if (!fstat(file->fd, &status))
		age = clock_read(CLOCK_REALTIME) - clock_nanoseconds(status.st_mtim);
	uint64_t now = clock_now();

	return (int64_t)age <= 0 ? now : now - MIN(age, now - no_earlier);
}

static void read_new_text(struct jit_file *file, struct jit_map *map)
{
	char buffer[32768];
	uint64_t written = 0;
	ssize_t got;

	if (file->fd < 0 || map->is_given_up)
		return;
	if (!read_tail(file, buffer) || memcmp(buffer, file->tail, tail_size(file)) != 0)
		file->offset = 0;
	if (!file->offset)
		map->line.count = 0;
	while (!map->is_given_up &&
	       (got = pread(file->fd, buffer, sizeof(buffer), file->offset)) > 0) {
		map->written = written = written ?: written_by(file, map->written);
		file->offset += got;
		file->bytes_read += got;
		if (file->bytes_read > MIB(LIMIT_JIT_MAP_MIB))
			jit_map_give_up(map, LIMIT_JIT_MAP);
		jit_map_feed(map, buffer, got);
	}
	read_tail(file, file->tail);
}

static bool is_open(const struct jit_file *file, const struct stat *named)
{
	struct stat held;

	return file->fd >= 0 && !fstat(file->fd, &held) && held.st_dev == named->st_dev &&
	       held.st_ino == named->st_ino;
}

bool jit_file_is_trusted(const struct stat *status, uid_t owner)
{
	return S_ISREG(status->st_mode) && status->st_nlink == 1 &&
	       (!status->st_uid || status->st_uid == owner);
}

bool jit_file_find(struct jit_file *file)
{
	/* The checks are made on a handle, so that the file cannot be swapped after them. */
	AUTO_CLOSE int handle = openat(file->folder, file->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;

	if (handle < 0 || fstat(handle, &status) || !jit_file_is_trusted(&status, file->owner) ||
	    is_open(file, &status))
		return false;
	AUTO_FREE char *path = text_format("/proc/self/fd/%d", handle);

	file_close(&file->fd);
	file->fd = file_open_regular(path);
	file->offset = 0;
	/* An earlier process of this pid left it. This one may yet append to it, or empty it. */
	if (clock_nanoseconds(status.st_mtim) + STAMP_LAG < file->born) {
		file->offset = status.st_size;
		read_tail(file, file->tail);
	}
	return true;
}

void jit_file_read(struct jit_file *file, struct jit_map *map)
{
	/* First the file that is open: its name may be gone by now. */
	read_new_text(file, map);
	if (jit_file_find(file))
		read_new_text(file, map);
}

void jit_file_close(struct jit_file *file)
{
	file_close(&file->fd);
	file_close(&file->folder);
}
