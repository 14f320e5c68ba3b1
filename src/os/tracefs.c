#include "os/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/mount.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <traceevent/event-parse.h>
#include <unistd.h>

#include "base/file.h"

#define LARGEST_FILE (16 << 20)

/* By number, because C libraries before glibc 2.36 have no functions for these calls. */
static int mount_detached(void)
{
	AUTO_CLOSE int context = syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);

	if (context < 0 || syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		return -1;
	return syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
}

static struct error *unavailable(int code, const char *why)
{
	struct error *error = error_new("%s", why);

	error->system_code = code;
	return error;
}

static struct error *denied(void)
{
	return unavailable(EACCES,
			   geteuid() ? "only root can read the kernel's tracepoints here; "
				       "run pitop with sudo" :
				       "tracefs is out of reach, as in most containers; start "
				       "this one with -v /sys/kernel/tracing:/sys/kernel/tracing");
}

struct error *tracefs_open(const char *root, int *fd)
{
	static const char *const places[] = { "/sys/kernel/tracing", "/sys/kernel/debug/tracing" };
	bool forbidden = false;

	array_for_each(place, places) {
		AUTO_FREE char *path = text_format("%s%s", root, *place);

		/* Any other way of opening debugfs's folder would make the kernel mount on it. */
		*fd = open(path, O_PATH | O_CLOEXEC);
		if (*fd >= 0 && !faccessat(*fd, "events", X_OK, AT_EACCESS))
			return NULL;
		forbidden |= errno == EACCES;
		file_close(fd);
	}
	if (*root)
		return forbidden ? denied() : unavailable(ENODEV, "tracefs is not mounted");
	*fd = mount_detached();
	if (*fd >= 0)
		return NULL;
	if (errno == ENODEV)
		return unavailable(ENODEV, "this kernel has no tracepoints (CONFIG_EVENT_TRACING)");
	if (errno == ENOSYS && !forbidden)
		return unavailable(ENODEV, "tracefs is not mounted; run: sudo mount -t tracefs "
					   "tracefs /sys/kernel/tracing");
	return denied();
}

static struct error *read_file(int folder, const char *path, char **text)
{
	AUTO_CLOSE int fd = openat(folder, path, O_RDONLY | O_CLOEXEC);

	*text = fd < 0 ? NULL : file_read_all(fd, LARGEST_FILE, NULL);
	if (*text)
		return NULL;
	if (errno == EACCES || errno == EPERM)
		return denied();
	return error_system(errno, "cannot read %s in tracefs", path);
}

static struct error *read_event_file(int fd, const char *name, const char *file, char **text)
{
	const char *colon = strchr(name, ':');

	if (colon && !strpbrk(name, "/.")) {
		AUTO_FREE char *path = text_format("events/%.*s/%s/%s", (int)(colon - name), name,
						   colon + 1, file);
		struct error *error = read_file(fd, path, text);

		if (!error || (error->system_code != ENOENT && error->system_code != ENOTDIR))
			return error;
		error_free(error);
	}
	AUTO_FREE char *message = text_format("this kernel has no tracepoint %s", name);

	return unavailable(ENOENT, message);
}

struct error *tracefs_read_id(int fd, const char *name, uint64_t *id)
{
	AUTO_FREE char *text = NULL;

	TRY(read_event_file(fd, name, "id", &text));
	char *rest = text;

	if (!text_to_unsigned(strsep(&rest, "\n"), id))
		return error_new("%s has no number in tracefs", name);
	return NULL;
}

/* Returns a size of 0 if the format has no such field, or if that is an array or a string. */
static struct tracefs_field find_scalar(const char *format, const char *name)
{
	/* libtraceevent keeps the state of its parser in global variables. */
	static pthread_mutex_t parser_lock = PTHREAD_MUTEX_INITIALIZER;
	struct tracefs_field found = { 0 };
	struct tep_event *event = NULL;

	pthread_mutex_lock(&parser_lock);
	struct tep_handle *parser = tep_alloc();

	if (parser && !tep_parse_format(parser, &event, format, strlen(format), "")) {
		const struct tep_format_field *field = tep_find_any_field(event, name);

		if (field && !(field->flags & TEP_FIELD_IS_ARRAY))
			found = (struct tracefs_field){ field->offset, field->size };
	}
	tep_free(parser);
	pthread_mutex_unlock(&parser_lock);
	return found;
}

struct error *tracefs_find_number(int fd, const char *name, const char *field,
				  struct tracefs_field *found)
{
	AUTO_FREE char *format = NULL;

	TRY(read_event_file(fd, name, "format", &format));
	*found = format ? find_scalar(format, field) : (struct tracefs_field){ 0 };
	if (found->size != sizeof(int32_t) && found->size != sizeof(int64_t))
		return error_new("in this kernel %s has no number called %s", name, field);
	return NULL;
}

struct error *tracefs_list(int fd, text_list *names)
{
	AUTO_FREE char *text = NULL;

	TRY(read_file(fd, "available_events", &text));
	char *rest = text;

	for (char *line; (line = strsep(&rest, "\n"));)
		if (*line)
			vector_push(names, text_copy(line));
	return NULL;
}
