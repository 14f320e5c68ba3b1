#include "symbols/binary_store.h"

#include <inttypes.h>
#include <linux/fs.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>

#include "base/file.h"
#include "base/text.h"

#define DELETED " (deleted)"

/* The kernel gives every 64-bit process the same vDSO, so pitop's own will do. */
static struct binary *copy_own_vdso(void)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	size_t size = header ? header->e_shoff + header->e_shnum * header->e_shentsize : 0;

	return binary_from_image("[vdso]", header ? memory_copy(header, size) : NULL, size);
}

/*
 * The device is not compared: overlayfs and btrfs tell stat() another one than they tell perf.
 * overlayfs can also put its layer in the inode's high bits.
 */
static bool is_mapped_file(int fd, const struct code_mapping *mapping)
{
	struct stat status;
	long generation = 0;

	if (fstat(fd, &status) || (uint32_t)status.st_ino != (uint32_t)mapping->inode)
		return false;
	return !mapping->generation || ioctl(fd, FS_IOC_GETVERSION, &generation) ||
	       (uint32_t)generation == (uint32_t)mapping->generation;
}

static int open_mapped_file(uint32_t pid, const struct code_mapping *mapping, const char *path)
{
	AUTO_TEXT_LIST text_list places = { 0 };

	vector_push(&places, text_format("/proc/%u/root%s", pid, path));
	vector_push(&places, text_copy(path));
	vector_push(&places, text_format("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, pid,
					 mapping->start, mapping->start + mapping->size));
	vector_push(&places, text_format("/proc/%u/exe", pid));
	vector_for_each(place, &places) {
		int fd = file_open_regular(*place);

		if (fd >= 0 && is_mapped_file(fd, mapping))
			return fd;
		file_close(&fd);
	}
	return -1;
}

static uint64_t key_of(uint64_t device, uint64_t inode)
{
	return inode ^ device << 40;
}

static struct binary *get_file(struct binary_store *store, uint32_t pid,
			       const struct code_mapping *mapping)
{
	uint64_t key = key_of(mapping->device, mapping->inode);
	uint32_t index = map64_get(&store->by_inode, key);
	struct stored_binary *known = index == NO_ID ? NULL : &store->files.items[index];
	AUTO_FREE char *path = text_copy(mapping->path);

	if (known && (known->device != mapping->device || known->inode != mapping->inode))
		known = NULL;
	if (known)
		known->idle = false;
	/* While the file is held open, its inode cannot go to another. */
	if (known && known->binary->fd >= 0 && !binary_was_changed(known->binary))
		return known->binary;
	if (text_ends_with(path, DELETED))
		path[strlen(path) - strlen(DELETED)] = '\0';
	int fd = mapping->inode ? open_mapped_file(pid, mapping, path) : -1;

	if (fd < 0 && known && known->binary->fd < 0 && !strcmp(known->binary->path, path))
		return known->binary;
	map64_set(&store->by_inode, key, store->files.count);
	vector_push(&store->files, (struct stored_binary){ mapping->device, mapping->inode,
							   binary_from_file(path, fd) });
	return vector_last(&store->files)->binary;
}

static bool is_anonymous(const char *path)
{
	return !*path || !strcmp(path, "//anon") || !strcmp(path, "[heap]") ||
	       text_starts_with(path, "[stack") || text_starts_with(path, "[anon") ||
	       text_starts_with(path, "/dev/zero") || text_starts_with(path, "/anon_hugepage");
}

struct binary *binary_store_get(struct binary_store *store, uint32_t pid,
				const struct code_mapping *mapping)
{
	if (!strcmp(mapping->path, "[vdso]") && mapping->start > UINT32_MAX)
		return store->vdso = store->vdso ?: copy_own_vdso();
	if (is_anonymous(mapping->path))
		return store->anonymous = store->anonymous ?: binary_anonymous("[anonymous]");
	return get_file(store, pid, mapping);
}

void binary_store_sweep(struct binary_store *store)
{
	size_t kept = 0;

	map64_free(&store->by_inode);
	vector_for_each(file, &store->files) {
		if (file->idle && !file->binary->users) {
			binary_free(file->binary);
			continue;
		}
		file->idle = !file->binary->users;
		map64_set(&store->by_inode, key_of(file->device, file->inode), kept);
		store->files.items[kept++] = *file;
	}
	store->files.count = kept;
}

void binary_store_free(struct binary_store *store)
{
	vector_for_each(file, &store->files)
		binary_free(file->binary);
	vector_free(&store->files);
	map64_free(&store->by_inode);
	binary_free(store->vdso);
	binary_free(store->anonymous);
}
