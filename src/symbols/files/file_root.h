/*
 * The root folder of processes in a container, a chroot or another mount namespace, where a path
 * means another file than it does to pitop. It is held open, so it outlives those processes.
 * NULL stands for pitop's own root everywhere.
 */
#pragma once

#include "base/vector.h"

struct root_identity {
	uint64_t mount_namespace, device, inode;
};

struct file_root {
	int fd;
	struct root_identity identity;
	char *prefix; /* what /proc puts before the paths inside it: "/srv/jail", or "" */
	size_t users;
};

/* Owns the roots, and has each once. A zeroed set is empty. */
struct file_roots {
	VECTOR(struct file_root *) roots;
	struct root_identity own;
};

/*
 * Opens a regular file, or returns -1. The path may come from anyone: neither ".." nor a link
 * leads out of the root, on a kernel that has openat2().
 */
int file_root_open(const struct file_root *root, const char *path);

/* Makes *holder a user of the root, and no longer of the one that it had. */
void file_root_hold(struct file_root **holder, struct file_root *root);

/* Makes *holder a user of the task's root; false, with no change, if that is out of reach. */
bool file_roots_look_up(struct file_roots *roots, uint32_t tid, struct file_root **holder);

/* Closes the roots that have no users. */
void file_roots_sweep(struct file_roots *roots);

void file_roots_free(struct file_roots *roots);
