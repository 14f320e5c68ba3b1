#include "base/cgroup_name.h"

#include "base/text.h"

/* Docker, Podman, containerd and CRI-O all put the id in the name of a container's cgroup. */
#define CONTAINER_ID_LENGTH 64
#define SHORT_ID_LENGTH 12
#define SHORTEST_TYPED_ID 4

/* The first container id from there on, or NULL. */
static const char *next_container_id(const char *text)
{
	while (*text) {
		size_t digits = strspn(text, "0123456789abcdef");

		if (digits == CONTAINER_ID_LENGTH)
			return text;
		text += digits ?: 1;
	}
	return NULL;
}

static bool is_unit(const char *name, size_t length)
{
	static const char *const suffixes[] = { ".service", ".scope", ".socket", ".mount",
						".swap" };

	array_for_each(suffix, suffixes)
		if (length > strlen(*suffix) &&
		    text_starts_with(name + length - strlen(*suffix), *suffix))
			return true;
	return false;
}

struct cgroup_unit cgroup_unit_of(const char *path)
{
	struct cgroup_unit unit = { "" };

	for (const char *id = path; (id = next_container_id(id)); id += CONTAINER_ID_LENGTH)
		unit = (struct cgroup_unit){ id, SHORT_ID_LENGTH };
	if (unit.length)
		return unit;
	for (const char *name = path; *name;) {
		size_t length = strcspn(name, "/");

		if (is_unit(name, length))
			unit = (struct cgroup_unit){ name, (int)length };
		name += length ?: 1;
	}
	return unit;
}

/* What follows the prefix, if that is whole components of the path; else NULL. */
static const char *after_components(const char *path, const char *prefix, size_t length)
{
	return !strncmp(path, prefix, length) && (!path[length] || path[length] == '/') ?
		       path + length :
		       NULL;
}

static const char *without_mount_point(const char *typed)
{
	/* The first three exist only where version 1 of cgroups is mounted. */
	static const char *const mounts[] = { "/sys/fs/cgroup/unified", "/sys/fs/cgroup/systemd",
					      "/sys/fs/cgroup/cpu", "/sys/fs/cgroup" };

	array_for_each(mount, mounts) {
		const char *rest = after_components(typed, *mount, strlen(*mount));

		if (rest)
			return *rest ? rest : "/";
	}
	return typed;
}

bool cgroup_is_within(const char *path, const char *typed)
{
	typed = without_mount_point(typed);
	size_t length = strlen(typed);

	if (!*path || !length)
		return false;
	while (length && typed[length - 1] == '/')
		length--;
	if (*typed == '/')
		return after_components(path, typed, length);
	for (const char *slash = path; (slash = strchr(slash, '/')); slash++)
		if (after_components(slash + 1, typed, length) ||
		    (!strncmp(slash + 1, typed, length) &&
		     after_components(slash + 1 + length, ".service", strlen(".service"))))
			return true;
	for (const char *id = path; (id = next_container_id(id)); id += CONTAINER_ID_LENGTH)
		if (length >= SHORTEST_TYPED_ID && !strncmp(id, typed, length))
			return true;
	return false;
}
