#include "config/state_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "config/paths.h"

#define UNDER_HOME "/.local/state/pitop"

/* A walk from / to the folder. It goes by descriptors, so no part can be swapped once checked. */
struct walk {
	int at;
	uid_t system_user; /* who owns /: not 0 inside some user namespaces */
	bool met_other_user;
};

static bool is_trusted(const struct walk *walk, uid_t owner, bool is_last)
{
	if (owner == geteuid())
		return true;
	/* An ordinary user can do no harm on the way, and may have a home in another's folder. */
	return !is_last && (geteuid() || owner == walk->system_user);
}

/* Returns an errno, or 0. */
static int step_into(struct walk *walk, const char *name, bool is_last)
{
	struct stat entry, folder;

	int refusal = mkdirat(walk->at, name, S_IRWXU) ? errno : 0;

	if (fstatat(walk->at, name, &entry, AT_SYMLINK_NOFOLLOW))
		return refusal ?: errno;
	walk->met_other_user = !is_trusted(walk, entry.st_uid, is_last);
	if (walk->met_other_user)
		return EPERM;
	int next = openat(walk->at, name, O_PATH | O_DIRECTORY | O_CLOEXEC);

	file_close(&walk->at);
	walk->at = next;
	if (next < 0 || fstat(next, &folder))
		return errno;
	walk->met_other_user = !is_trusted(walk, folder.st_uid, is_last);
	return walk->met_other_user ? EPERM : 0;
}

/* Takes an absolute path that has no slash at its end. */
static struct error *walk_to(struct walk *walk, const char *folder)
{
	AUTO_FREE char *names = text_copy(folder);
	struct stat root;

	*walk = (struct walk){ open("/", O_PATH | O_DIRECTORY | O_CLOEXEC) };
	int code = fstat(walk->at, &root) ? errno : 0;

	walk->system_user = code ? 0 : root.st_uid;
	for (char *rest = names, *name; !code && (name = strsep(&rest, "/"));)
		if (*name)
			code = step_into(walk, name, !rest);
	if (!code)
		return NULL;
	file_close(&walk->at);
	if (walk->met_other_user)
		return error_new("%s belongs to another user; set XDG_STATE_HOME", folder);
	return error_system(code, "cannot use the folder %s", folder);
}

static char *folder_by_account(void)
{
	AUTO_FREE char *home = paths_account_home();

	return home && *home == '/' ? text_format("%s" UNDER_HOME, home) : NULL;
}

static char *folder_by_environment(void)
{
	const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");

	if (state && *state == '/')
		return text_format("%s/pitop", state);
	return home && *home == '/' ? text_format("%s" UNDER_HOME, home) : folder_by_account();
}

static struct error *open_folder(struct state_file *file, const char *name)
{
	AUTO_FREE char *folder = folder_by_environment();
	struct walk walk;

	if (!folder)
		return error_new("there is no home folder; set HOME or XDG_STATE_HOME");
	struct error *error = walk_to(&walk, folder);
	AUTO_FREE char *own = walk.met_other_user && !geteuid() ? folder_by_account() : NULL;

	if (own) {
		error_free(error);
		error = walk_to(&walk, own);
	}
	file->folder = walk.at;
	file->path = text_format("%s/%s", own ?: folder, name);
	return error;
}

struct error *state_file_begin(struct state_file *file, const char *name)
{
	*file = NO_STATE_FILE;
	TRY(open_folder(file, name));
	AUTO_FREE char *draft = text_format(".%s.%d.%" PRIx64, name, getpid(), clock_now());

	file->fd = openat(file->folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
			  S_IRUSR | S_IWUSR);
	if (file->fd < 0)
		return error_system(errno, "cannot write %s", file->path);
	file->draft = text_copy(draft);
	return NULL;
}

/* A rename replaces a link itself, and never writes to where it leads. */
struct error *state_file_commit(struct state_file *file)
{
	if (fdatasync(file->fd) ||
	    renameat(file->folder, file->draft, file->folder, file_base_name(file->path)))
		return error_system(errno, "cannot write %s", file->path);
	free(file->draft);
	file->draft = NULL;
	return NULL;
}

void state_file_close(struct state_file *file)
{
	if (file->draft)
		unlinkat(file->folder, file->draft, 0);
	file_close(&file->fd);
	file_close(&file->folder);
	free(file->draft);
	free(file->path);
	*file = NO_STATE_FILE;
}
