#include "symbols/debug/download.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/memory.h"

#define LIBRARY "libdebuginfod.so.1"

struct download_client {
	debuginfod_client *handle;
	typeof(debuginfod_find_debuginfo) *find;
	typeof(debuginfod_end) *end;
	download_progress *progress;
	void *context;
};

#define FIND(library, function) ((typeof(function) *)dlsym(library, #function))

bool download_is_wanted(void)
{
	const char *servers = getenv(DEBUGINFOD_URLS_ENV_VAR);

	return servers && servers[strspn(servers, " ")];
}

static int note_progress(debuginfod_client *handle, long done, UNUSED long total)
{
	void *library = dlopen(LIBRARY, RTLD_LAZY | RTLD_NOLOAD);
	const struct download_client *client = FIND(library, debuginfod_get_user_data)(handle);

	dlclose(library);
	return !client->progress(client->context, MAX(done, 0));
}

struct error *download_open(struct download_client **client, download_progress *progress,
			    void *context)
{
	/* It is never unloaded: the TLS libraries behind it do not allow that. */
	void *library = dlopen(LIBRARY, RTLD_LAZY | RTLD_LOCAL);

	if (!library)
		return error_new("%s is set, but %s is not installed (on Debian: libdebuginfod1)",
				 DEBUGINFOD_URLS_ENV_VAR, LIBRARY);
	__auto_type begin = FIND(library, debuginfod_begin);
	__auto_type set_progress = FIND(library, debuginfod_set_progressfn);
	__auto_type set_user_data = FIND(library, debuginfod_set_user_data);
	struct download_client made = { .find = FIND(library, debuginfod_find_debuginfo),
					.end = FIND(library, debuginfod_end),
					.progress = progress,
					.context = context };

	if (!begin || !set_progress || !set_user_data || !made.find || !made.end ||
	    !(made.handle = begin()))
		return error_new("%s could not be started", LIBRARY);
	set_progress(made.handle, note_progress);
	*client = memory_copy(&made, sizeof(made));
	set_user_data(made.handle, *client);
	return NULL;
}

struct error *download_debug_file(struct download_client *client, const char *build_id, int *fd)
{
	int result = client->find(client->handle, (const unsigned char *)build_id, 0, NULL);

	*fd = MAX(result, -1);
	if (result >= 0)
		fcntl(*fd, F_SETFD, FD_CLOEXEC);
	return result >= 0 || result == -ENOENT ? NULL : error_system(-result, "debuginfod");
}

void download_close(struct download_client *client)
{
	if (client)
		client->end(client->handle);
	free(client);
}
