#include "symbols/files/file_root.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"

int file_root_open(const struct file_root *root, const char *path)
{
	if (!root)
		return file_open_regular(path);
	struct open_how how = { .flags = O_PATH | O_CLOEXEC,
				.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };
	AUTO_CLOSE int handle = (int)syscall(SYS_openat2, root->fd, path, &how, sizeof(how));

	/* Before Linux 5.6, or behind a filter that does not know the call. */
	if (handle < 0 && (errno == ENOSYS || errno == EPERM))
		handle = openat(root->fd, path + strspn(path, "/"), O_PATH | O_CLOEXEC);
	if (handle < 0)
		return -1;
	AUTO_FREE char *reached = text_format("/proc/self/fd/%d", handle);

	return file_open_regular(reached);
}

void file_root_hold(struct file_root **holder, struct file_root *root)
{
	if (root)
		root->users++;
	if (*holder)
		(*holder)->users--;
	*holder = root;
}

/* The folder alone is not enough: each mount namespace has other things mounted under it. */
static int open_root(uint32_t tid, struct root_identity *identity)
{
	AUTO_FREE char *root_path = text_format("/proc/%u/root", tid);
	AUTO_FREE char *namespace_path = text_format("/proc/%u/ns/mnt", tid);
	struct stat folder, namespace;
	int fd = open(root_path, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0 || fstat(fd, &folder) || stat(namespace_path, &namespace))
		file_close(&fd);
	else
		*identity =
			(struct root_identity){ namespace.st_ino, folder.st_dev, folder.st_ino };
	return fd;
}

static bool is_same(const struct root_identity *one, const struct root_identity *other)
{
	return !memcmp(one, other, sizeof(*one));
}

static char *read_prefix(int fd)
{
	AUTO_FREE char *link = text_format("/proc/self/fd/%d", fd);
	char path[PATH_MAX];
	ssize_t length = readlink(link, path, sizeof(path));

	return text_format("%.*s", length > 1 ? (int)length : 0, length > 1 ? path : "");
}

/* Takes the descriptor. */
static struct file_root *get_root(struct file_roots *roots, int fd, struct root_identity identity)
{
	struct file_root *root = NULL;

	vector_for_each(known, &roots->roots)
		if (is_same(&(*known)->identity, &identity))
			root = *known;
	if (!root) {
		root = memory_new(struct file_root);
		*root = (struct file_root){ -1, identity };
		vector_push(&roots->roots, root);
	}
	/* An ended namespace's number goes to the next, so the newest handle counts. */
	file_close(&root->fd);
	free(root->prefix);
	root->fd = fd;
	root->prefix = read_prefix(fd);
	return root;
}

bool file_roots_look_up(struct file_roots *roots, uint32_t tid, struct file_root **holder)
{
	struct root_identity identity;

	if (!roots->own.inode) {
		int own = open_root(getpid(), &roots->own);

		file_close(&own);
	}
	int fd = open_root(tid, &identity);

	if (fd < 0)
		return false;
	if (is_same(&identity, &roots->own))
		file_close(&fd);
	file_root_hold(holder, fd < 0 ? NULL : get_root(roots, fd, identity));
	return true;
}

static void free_root(struct file_root *root)
{
	file_close(&root->fd);
	free(root->prefix);
	free(root);
}

void file_roots_sweep(struct file_roots *roots)
{
	size_t kept = 0;

	vector_for_each(root, &roots->roots) {
		if ((*root)->users)
			roots->roots.items[kept++] = *root;
		else
			free_root(*root);
	}
	roots->roots.count = kept;
}

void file_roots_free(struct file_roots *roots)
{
	vector_for_each(root, &roots->roots)
		free_root(*root);
	vector_free(&roots->roots);
}
