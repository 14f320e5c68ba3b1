#include "config/file/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "config/paths.h"

#define MOST_LINKS 40
#define LOCK_PATIENCE (10 * NS_PER_SECOND)
#define LOCK_RETRY_US 2000

/* Unlike realpath(), also follows a link to a file that does not exist yet. */
static char *follow_links(const char *path)
{
	char *current = text_copy(path);

	for (int hops = 0; hops < MOST_LINKS; hops++) {
		char target[PATH_MAX] = "";

		if (readlink(current, target, sizeof(target) - 1) < 0)
			break;
		AUTO_FREE char *folder = paths_folder_of(current);

		free(current);
		current = *target == '/' ? text_copy(target) : text_format("%s/%s", folder, target);
	}
	return current;
}

/* The lock is on the folder, since the file may not exist and is replaced by another. */
static struct error *lock_folder(struct replacement *replacement)
{
	AUTO_FREE char *folder = paths_folder_of(replacement->path);
	uint64_t deadline = clock_now() + LOCK_PATIENCE;

	TRY(paths_make_folders(folder, 0700));
	replacement->folder_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (replacement->folder_fd < 0)
		return error_system(errno, "cannot open the folder %s", folder);
	/* Any other error means a file system without locks, where saving is still atomic. */
	while (flock(replacement->folder_fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) {
		if (clock_now() > deadline)
			return error_new("another program keeps %s locked; try again", folder);
		usleep(LOCK_RETRY_US);
	}
	return NULL;
}

struct error *replacement_begin(struct replacement *replacement, const char *path)
{
	*replacement = (struct replacement){ follow_links(path), -1, -1 };
	/* Asks about the path as it was given: the kernel may forbid following its links. */
	if (faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) && errno != ENOENT)
		return error_system(errno, "cannot write it");
	TRY(lock_folder(replacement));
	replacement->old_fd = file_open_regular(replacement->path);
	if (replacement->old_fd >= 0 || errno == ENOENT)
		return NULL;
	if (errno == EINVAL)
		return error_new("it is not a regular file");
	return error_system(errno, "cannot read it");
}

static struct error *copy_owner_and_mode(int from, int to)
{
	struct stat old;

	if (fstat(from, &old))
		return error_system(errno, "cannot read its owner");
	if (fchown(to, old.st_uid, old.st_gid)) {
		if (old.st_uid != geteuid())
			return error_system(errno, "cannot keep its owner");
		/* The group changes, and the new one must not get the old one's rights. */
		old.st_mode &= ~S_IRWXG;
	}
	if (fchmod(to, old.st_mode & ACCESSPERMS))
		return error_system(errno, "cannot keep its mode");
	return NULL;
}

static struct error *fill(const struct replacement *replacement, int fd,
			  const struct encoding *encoding, const char *text)
{
	if (replacement->old_fd >= 0)
		TRY(copy_owner_and_mode(replacement->old_fd, fd));
	TRY(encoding_write(fd, encoding, text));
	return fsync(fd) ? error_system(errno, "cannot write") : NULL;
}

struct error *replacement_commit(struct replacement *replacement, const struct encoding *encoding,
				 const char *text)
{
	int folder = replacement->folder_fd;
	uint32_t tag;

	if (getrandom(&tag, sizeof(tag), GRND_NONBLOCK) != sizeof(tag))
		tag = clock_now();
	AUTO_FREE char *temporary = text_format(".pitop-%08x.tmp", tag);
	AUTO_CLOSE int fd = openat(folder, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
				   replacement->old_fd < 0 ? 0666 : 0600);

	if (fd < 0)
		return error_system(errno, "cannot create a file in its folder");
	struct error *error = fill(replacement, fd, encoding, text);

	if (!error && renameat(folder, temporary, folder, file_base_name(replacement->path)))
		error = error_system(errno, "cannot replace it");
	if (error)
		unlinkat(folder, temporary, 0);
	else
		fsync(folder);
	return error;
}

void replacement_end(struct replacement *replacement)
{
	/* A child forked meanwhile shares the descriptor, and would keep the lock. */
	if (replacement->folder_fd >= 0)
		flock(replacement->folder_fd, LOCK_UN);
	file_close(&replacement->old_fd);
	file_close(&replacement->folder_fd);
	free(replacement->path);
}
