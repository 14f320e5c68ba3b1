#include "config/catalog/load.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/file.h"
#include "config/catalog/processor.h"
#include "config/catalog/reader.h"
#include "config/paths.h"

/* OProfile's files name no equivalents, but two of its catalogs are of processors known here. */
static struct error *borrow_equivalents(struct catalog *catalog)
{
	const char *name = !strcmp(catalog->name, "armv6") ? "arm11" : catalog->name;
	const struct builtin_catalog *builtin = catalog_find_builtin(name);
	AUTO_CATALOG struct catalog twin = { 0 };

	if (!builtin)
		return NULL;
	TRY(catalog_read_builtin(&twin, builtin));
	vector_for_each(event, &catalog->events) {
		const struct catalog_event *same = catalog_find(&twin, event->name);

		if (event->equivalent || !same || same->code != event->code || !same->equivalent)
			continue;
		event->equivalent = intern_copy(&catalog->texts, same->equivalent);
		event->partly = same->partly ? intern_copy(&catalog->texts, same->partly) : NULL;
	}
	return NULL;
}

static struct error *no_such_catalog(const char *path, int code)
{
	struct error *error = error_system(code, "cannot read the catalog %s", path);

	if (strchr(path, '/'))
		return error;
	array_for_each(builtin, builtin_catalogs)
		error_append(error, "%s%s", builtin == builtin_catalogs ? "; built in are " : ", ",
			     builtin->name);
	return error;
}

static struct error *load_files(struct catalog *catalog, const char *path)
{
	struct stat status;

	if (stat(path, &status))
		return no_such_catalog(path, errno);
	AUTO_FREE char *file = text_format("%s%s", path, S_ISDIR(status.st_mode) ? "/events" : "");
	AUTO_FREE char *given_folder = paths_folder_of(file);
	AUTO_FREE char *folder = realpath(given_folder, NULL);

	if (!folder)
		return no_such_catalog(path, errno);
	AUTO_FREE char *name = text_make_safe(text_copy(file_base_name(folder)));

	catalog->name = intern_copy(&catalog->texts, name);
	TRY(catalog_read_files(catalog, file, folder));
	if (!catalog->events.count)
		return error_new("%s has no event: lines", file);
	if (!catalog->processors)
		catalog->processors = processor_of_oprofile_folder(folder);
	return borrow_equivalents(catalog);
}

struct error *catalog_load(struct catalog *catalog, const char *name_or_path)
{
	const struct builtin_catalog *builtin = catalog_find_builtin(name_or_path);

	if (!builtin)
		return load_files(catalog, name_or_path);
	catalog->name = builtin->name;
	return catalog_read_builtin(catalog, builtin);
}
