#include "os/cgroups.h"

#include <fts.h>
#include <mntent.h>
#include <stdio.h>

#include "base/file.h"

/* The hierarchies that tell services and containers apart, best first. */
enum hierarchy {
	HIERARCHY_UNIFIED,
	HIERARCHY_SYSTEMD,
	HIERARCHY_CPU,
	HIERARCHY_OTHER
};

/* `controllers` has commas between its words, and is taken apart. */
static enum hierarchy hierarchy_with(char *controllers)
{
	if (!*controllers)
		return HIERARCHY_UNIFIED;
	for (const char *word; (word = strsep(&controllers, ","));) {
		if (!strcmp(word, "name=systemd"))
			return HIERARCHY_SYSTEMD;
		if (!strcmp(word, "cpu"))
			return HIERARCHY_CPU;
	}
	return HIERARCHY_OTHER;
}

char *cgroups_read_process(uint32_t pid)
{
	static const char removed[] = " (deleted)";
	AUTO_FREE char *text = file_read_text("/proc/%u/cgroup", pid);
	enum hierarchy best = HIERARCHY_OTHER;
	const char *path = "/";

	if (!text || !*text)
		return NULL;
	/* Each line is ID:CONTROLLERS:PATH. */
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		strsep(&line, ":");
		char *controllers = strsep(&line, ":");

		if (!line || !strcmp(line, "/"))
			continue;
		enum hierarchy hierarchy = hierarchy_with(controllers);

		if (hierarchy < best) {
			best = hierarchy;
			path = line;
		}
	}
	return text_format(
		"%.*s", (int)(strlen(path) - (text_ends_with(path, removed) ? strlen(removed) : 0)),
		path);
}

static void list_below(char *mount_point, text_list *paths)
{
	FTS *walk = fts_open((char *[]){ mount_point, NULL },
			     FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT | FTS_XDEV, NULL);

	if (!walk)
		return;
	for (const FTSENT *entry; (entry = fts_read(walk));)
		if (entry->fts_info == FTS_D)
			vector_push(paths, text_copy(entry->fts_level ?
							     entry->fts_path + strlen(mount_point) :
							     "/"));
	fts_close(walk);
}

void cgroups_list(text_list *paths)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	struct mntent mount;
	char line[4096];

	if (!mounts)
		return;
	while (getmntent_r(mounts, &mount, line, sizeof(line)))
		if (!strcmp(mount.mnt_type, "cgroup2") ||
		    (!strcmp(mount.mnt_type, "cgroup") &&
		     hierarchy_with(mount.mnt_opts) != HIERARCHY_OTHER))
			list_below(mount.mnt_dir, paths);
	endmntent(mounts);
}
