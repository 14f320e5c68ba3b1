/* The cgroup of a thread's process, which tells services and containers apart. */
#include "base/cgroup_name.h"
#include "profile/dimensions/dimension.h"

static const char *cgroup_of(const struct profile *profile, uint32_t thread)
{
	return profile_string(profile, profile_thread(profile, thread)->cgroup);
}

/* The id of the path among the profile's texts. */
static uint64_t cgroup_key(const struct profile *profile, uint32_t context)
{
	return profile_text_id(profile, profile_thread_of(profile, context)->cgroup);
}

/* The unit and what lies below it, since the start of a path says least. */
static const char *row_name(const struct profile *profile, uint64_t key)
{
	const char *path = profile_text(profile, key);
	struct cgroup_unit unit = cgroup_unit_of(path);

	if (!*path)
		return "[unknown cgroup]";
	return unit.length ? unit.text : path;
}

static void fill_cells(const struct profile *profile, uint64_t key, struct table *table,
		       struct cell *cells)
{
	const char *path = profile_text(profile, key);
	struct cgroup_unit unit = cgroup_unit_of(path);

	cells[0] = cell_text(path);
	if (unit.length)
		cells[1] = table_text(table, "%.*s", unit.length, unit.text);
}

static const char *why_absent(const struct profile *profile)
{
	for (uint32_t id = 0; id < profile_thread_count(profile); id++)
		if (profile_thread(profile, id)->cgroup != EMPTY_STRING)
			return NULL;
	return "this recording has no cgroups: those of pitop 0.1 and of perf lack them";
}

static bool thread_matches(const struct profile *profile, uint32_t thread, const char *text)
{
	return cgroup_is_within(cgroup_of(profile, thread), text);
}

static struct dimension_labels labels(const struct profile *profile, uint32_t thread)
{
	return (struct dimension_labels){ cgroup_of(profile, thread) };
}

const struct dimension cgroup_dimension = {
	.name = "cgroup",
	.title = "Threads by cgroup",
	.key = cgroup_key,
	.row_name = row_name,
	.columns = { { "cgroup", "Cgroup", COLUMN_TEXT }, { "unit", "Unit", COLUMN_TEXT } },
	.fill_cells = fill_cells,
	.why_absent = why_absent,
	.filter = { "PATH|UNIT", "only this cgroup, service or container", thread_matches },
	.labels = labels,
};
