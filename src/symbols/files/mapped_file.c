#include "symbols/files/mapped_file.h"

#include <inttypes.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "os/memory_map.h"
#include "symbols/files/memory_image.h"

/* A server can have a million descriptors, and opens its libraries early. */
#define MOST_DESCRIPTORS 1024

struct search {
	const struct code_mapping *mapping;
	struct stat *status;
	int fd; /* -1 until it is found */
};

/* The numbers that the kernel gives for a mapping of this file, by making one. */
static bool maps_alike(int fd, const struct code_mapping *mapping)
{
	AUTO_MEMORY_MAP struct memory_map own = { 0 };
	void *page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);

	if (page == MAP_FAILED)
		return false;
	memory_map_read(&own, getpid());
	munmap(page, 1);
	const struct memory_region *region = memory_map_find(&own, (uintptr_t)page);

	return region && region->mapping.device == mapping->device &&
	       region->mapping.inode == mapping->inode;
}

static bool is_on_overlay(int fd)
{
	struct statfs system;

	return !fstatfs(fd, &system) && system.f_type == OVERLAYFS_SUPER_MAGIC;
}

/*
 * btrfs and overlayfs tell stat() another device than they give for a mapping, and there the
 * numbers are not unique: subvolumes and layers repeat each other's inodes. So they are believed
 * only of a file that was reached the process's own way, or whose generation agrees too.
 */
static bool is_mapped_file(const struct search *search, int fd, bool own_way)
{
	const struct code_mapping *mapping = search->mapping;
	const struct stat *status = search->status;
	long generation = 0;

	/* overlayfs can put its layer in the inode's high bits. */
	if (fstat(fd, search->status) || (uint32_t)status->st_ino != (uint32_t)mapping->inode)
		return false;
	bool has_generation = mapping->generation && !ioctl(fd, FS_IOC_GETVERSION, &generation);

	if (has_generation && (uint32_t)generation != (uint32_t)mapping->generation)
		return false;
	if (status->st_dev == mapping->device)
		return status->st_ino == mapping->inode || (own_way && is_on_overlay(fd));
	/* For an overlay, some kernels give the layer's device in events and another in /proc. */
	if (own_way && is_on_overlay(fd))
		return true;
	return (own_way || has_generation) && maps_alike(fd, mapping);
}

bool mapped_file_has_numbers_of(int fd, const struct code_mapping *mapping, bool own_way)
{
	struct stat status;

	return mapping->inode && is_mapped_file(&(struct search){ mapping, &status }, fd, own_way);
}

/* Takes the descriptor. */
static bool consider(struct search *search, int fd, bool own_way)
{
	if (fd >= 0 && !is_mapped_file(search, fd, own_way))
		file_close(&fd);
	search->fd = fd;
	return fd >= 0;
}

static bool try_link(struct search *search, const char *format, ...) PRINTF_LIKE(2);

static bool try_link(struct search *search, const char *format, ...)
{
	AUTO_FREE char *link = TEXT_FORMAT_ARGUMENTS(format);

	return consider(search, file_open_regular(link), true);
}

/* Events give a path as the process sees it, and /proc as pitop does. */
static bool try_root(struct search *search, const struct file_root *root, const char *path,
		     bool own_way)
{
	size_t prefix = root ? strlen(root->prefix) : 0;

	if (prefix && text_starts_with(path, root->prefix) && path[prefix] == '/' &&
	    consider(search, file_root_open(root, path + prefix), own_way))
		return true;
	return consider(search, file_root_open(root, path), own_way);
}

/* A library in a memfd, or one deleted on purpose, is often still open. */
static bool try_descriptors(struct search *search, uint32_t tid)
{
	AUTO_VECTOR id_vector fds = { 0 };
	struct stat status;

	file_list_numbers(&fds, "/proc/%u/fd", tid);
	for (size_t i = 0; i < MIN(fds.count, MOST_DESCRIPTORS); i++) {
		AUTO_FREE char *link = text_format("/proc/%u/fd/%u", tid, fds.items[i]);

		if (!stat(link, &status) && status.st_ino == search->mapping->inode &&
		    try_link(search, "%s", link))
			return true;
	}
	return false;
}

static bool search_everywhere(struct search *search, struct file_roots *roots,
			      const struct mapper *mapper, const char *path)
{
	const struct code_mapping *mapping = search->mapping;
	uint32_t tid = mapper->tid;
	/* The thread may have ended and left the process; or the main thread may have. */
	bool alive =
		file_roots_look_up(roots, tid, mapper->root) ||
		(tid != mapper->pid && file_roots_look_up(roots, tid = mapper->pid, mapper->root));

	/* map_files is for root alone. */
	if ((alive && try_link(search, "/proc/%u/map_files/%" PRIx64 "-%" PRIx64, tid,
			       mapping->start, mapping->start + mapping->size)) ||
	    try_root(search, *mapper->root, path, true) ||
	    (alive && try_link(search, "/proc/%u/exe", tid)) ||
	    (*mapper->root && try_root(search, NULL, path, false)))
		return true;
	if (alive)
		return try_descriptors(search, tid);
	/* It may have entered a container and ended there before pitop could look. */
	vector_for_each(root, &roots->roots)
		if (*root != *mapper->root && try_root(search, *root, path, false))
			return true;
	return false;
}

int mapped_file_open(struct file_roots *roots, const struct mapper *mapper,
		     const struct code_mapping *mapping, const char *path, struct stat *status)
{
	struct search search = { mapping, status, -1 };

	return mapping->inode && search_everywhere(&search, roots, mapper, path) ? search.fd : -1;
}

/* A time in the future comes from an archive or from a server's clock, and says nothing. */
static bool is_since(struct timespec stamp, const struct mapper *mapper)
{
	uint64_t time = clock_nanoseconds(stamp);
	/* In this order, a delay between the two makes the mapping seem later, never earlier. */
	uint64_t age = clock_now() - mapper->since, now = clock_read(CLOCK_REALTIME);

	return time <= now && now - time < age;
}

bool mapped_file_is_untouched(const struct stat *status, const struct mapper *mapper)
{
	return !is_since(status->st_nlink ? status->st_ctim : status->st_mtim, mapper);
}

static bool is_running_program(const struct stat *status, const struct mapper *mapper)
{
	AUTO_FREE char *link = text_format("/proc/%u/exe", mapper->tid);
	struct stat program;

	return !stat(link, &program) && program.st_dev == status->st_dev &&
	       program.st_ino == status->st_ino;
}

bool mapped_file_is_intact(int fd, const struct stat *status, const struct mapper *mapper,
			   const struct code_mapping *mapping)
{
	AUTO_MEMORY_IMAGE struct memory_image image = NO_MEMORY_IMAGE;

	/* Nobody can write to a program while it runs, so it was only touched. */
	if (is_running_program(status, mapper))
		return true;
	/* Even if it is mapped now, that may be a second time, with other code. */
	if (is_since(status->st_mtim, mapper) && !mapper->seen_in_proc)
		return false;
	/* On an overlay, writing makes a copy under the same numbers, and the mapping stays old. */
	if (memory_image_find(&image, mapper->pid, mapping))
		return memory_image_starts_as(&image, fd);
	return mapper->seen_in_proc || image.is_mapped;
}
