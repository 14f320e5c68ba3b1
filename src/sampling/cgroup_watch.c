#include "sampling/cgroup_watch.h"

#include <sys/stat.h>

/* For a cgroup that does not exist yet: no task is in it, but it is not the end of the list. */
#define ABSENT UINT64_MAX

struct cgroup_watch cgroup_watch_of(const struct target *target)
{
	struct cgroup_watch watch = { &target->cgroup_folders };

	for (size_t i = 0; i < watch.folders->count; i++)
		watch.ids[i] = ABSENT;
	cgroup_watch_look(&watch);
	return watch;
}

bool cgroup_watch_look(struct cgroup_watch *watch)
{
	bool changed = false;
	struct stat folder;

	for (size_t i = 0; watch->folders && i < watch->folders->count; i++) {
		if (stat(watch->folders->items[i], &folder) || folder.st_ino == watch->ids[i])
			continue;
		watch->ids[i] = folder.st_ino;
		changed = true;
	}
	return changed;
}
