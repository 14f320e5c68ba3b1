#include "os/cgroups.h"

#include <fts.h>
#include <mntent.h>
#include <stdio.h>
#include <unistd.h>

#include "base/cgroup_name.h"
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

char *cgroups_unified_folder(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	struct mntent mount;
	char line[4096], *folder = NULL;

	if (!mounts)
		return NULL;
	while (!folder && getmntent_r(mounts, &mount, line, sizeof(line)))
		if (!strcmp(mount.mnt_type, "cgroup2"))
			folder = text_copy(mount.mnt_dir);
	endmntent(mounts);
	return folder;
}

static bool lies_in_one_of(const char *folder, const text_list *outer)
{
	vector_for_each(each, outer)
		if (text_starts_with(folder, *each))
			return true;
	return false;
}

void cgroups_find_folders(const char *typed, size_t most, text_list *folders)
{
	AUTO_FREE char *unified = cgroups_unified_folder();
	AUTO_TEXT_LIST text_list paths = { 0 };

	if (unified)
		cgroups_list(&paths);
	/* A cgroup is listed before those below it. */
	vector_for_each(path, &paths) {
		if (!cgroup_is_within(*path, typed))
			continue;
		AUTO_FREE char *folder =
			text_format("%s%s/", unified, strcmp(*path, "/") ? *path : "");

		if (lies_in_one_of(folder, folders))
			continue;
		if (folders->count == most || access(folder, F_OK)) {
			text_list_free(folders);
			return;
		}
		vector_push(folders, text_copy(folder));
	}
}
