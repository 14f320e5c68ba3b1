#include "config/paths.h"

#include <errno.h>
#include <libgen.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

char *paths_account_home(void)
{
	struct passwd entry, *found = NULL;
	char buffer[4096];

	getpwuid_r(geteuid(), &entry, buffer, sizeof(buffer), &found);
	return found ? text_copy(found->pw_dir) : NULL;
}

char *paths_expand_home(const char *path)
{
	if (path[0] != '~' || (path[1] && path[1] != '/'))
		return text_copy(path);
	const char *named = getenv("HOME");
	AUTO_FREE char *home = named && *named ? text_copy(named) : paths_account_home();

	return home ? text_format("%s%s", home, path + 1) : text_copy(path);
}

char *paths_folder_of(const char *path)
{
	AUTO_FREE char *copy = text_copy(path);

	return text_copy(dirname(copy));
}

struct error *paths_make_folders(const char *folder, mode_t mode)
{
	AUTO_FREE char *path = text_format("%s/", folder);

	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		if (access(path, F_OK) && mkdir(path, mode) && errno != EEXIST)
			return error_system(errno, "cannot make the folder %s", path);
		*slash = '/';
	}
	return NULL;
}
