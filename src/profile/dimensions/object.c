/* What a thread waited for. Only waits have one. */
#include "profile/dimensions/dimension.h"

const char *const object_kind_names[OBJECT_KIND_COUNT] = {
	[OBJECT_OTHER] = "other", [OBJECT_FILE] = "file", [OBJECT_SOCKET] = "socket",
	[OBJECT_PIPE] = "pipe",	  [OBJECT_LOCK] = "lock", [OBJECT_CHILD] = "child",
	[OBJECT_TIMER] = "timer", [OBJECT_POLL] = "poll",
};

const char *object_kind_name(const struct profile *profile, uint32_t object)
{
	return object_kind_names[profile_object(profile, object)->kind];
}

const char *object_name(const struct profile *profile, uint32_t object)
{
	return profile_string(profile, profile_object(profile, object)->name);
}

const char *object_label(const struct profile *profile, uint32_t object)
{
	static const char *const unnamed[OBJECT_KIND_COUNT] = {
		[OBJECT_OTHER] = "[unknown]", [OBJECT_FILE] = "[file]",
		[OBJECT_SOCKET] = "[socket]", [OBJECT_PIPE] = "[pipe]",
		[OBJECT_LOCK] = "[lock]",     [OBJECT_CHILD] = "[child]",
		[OBJECT_TIMER] = "[timer]",   [OBJECT_POLL] = "[poll]",
	};
	const char *name = object_name(profile, object);

	return *name ? name : unnamed[profile_object(profile, object)->kind];
}

static uint64_t object_key(const struct profile *profile, uint32_t context)
{
	return profile_context(profile, context).object;
}

static const char *row_name(const struct profile *profile, uint64_t key)
{
	return object_label(profile, key);
}

static void fill_cells(const struct profile *profile, uint64_t key, UNUSED struct table *table,
		       struct cell *cells)
{
	cells[0] = cell_text(object_kind_name(profile, key));
	cells[1] = cell_text(object_label(profile, key));
}

static const char *why_absent(const struct profile *profile)
{
	return profile_object_count(profile) > NO_OBJECT + 1 ?
		       NULL :
		       "this recording has no objects of waits; record with --enable wait";
}

/* By its name, by the last parts of a path, or by its kind. */
static bool object_matches(const struct profile *profile, uint32_t object, const char *text)
{
	const char *name = object_label(profile, object);

	return !strcmp(name, text) || !strcmp(object_kind_name(profile, object), text) ||
	       (text_ends_with(name, text) && name[strlen(name) - strlen(text) - 1] == '/');
}

const struct dimension object_dimension = {
	.name = "object",
	.title = "Threads by object",
	.splits_threads = true,
	.key = object_key,
	.row_name = row_name,
	.columns = { { "kind", "Kind", COLUMN_TEXT }, { "object", "Object", COLUMN_TEXT } },
	.fill_cells = fill_cells,
	.why_absent = why_absent,
	.filter = { "NAME|KIND", "only the waits for this file, lock or other object",
		    object_matches },
};
