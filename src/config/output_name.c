#include "config/output_name.h"

#include <errno.h>
#include <fcntl.h>

#include "base/text.h"
#include "config/paths.h"

#define WAY_OUT \
	"\nName another folder in general.save_file_location, or give `record` a file with -o."

struct error *output_prepare_names(const struct general_settings *general, const char *extension,
				   char **before, char **after)
{
	const char *folder = general->save_file_location;
	const char *separator = !*folder || text_ends_with(folder, "/") ? "" : "/";
	const char *prefix = general->file_prefix;
	const char *mark = strchrnul(prefix, '#');

	*before = text_format("%s%s%.*s", folder, separator, (int)(mark - prefix), prefix);
	*after = text_format("%s%s", *mark ? mark + 1 : "", extension);
	return *folder ? error_append(paths_make_folders(folder, 0777), WAY_OUT) : NULL;
}

struct error *output_create_numbered(const struct general_settings *general, const char *extension,
				     int *fd, char **path)
{
	AUTO_FREE char *before = NULL;
	AUTO_FREE char *after = NULL;

	TRY(output_prepare_names(general, extension, &before, &after));
	for (unsigned int number = 1;; number++) {
		AUTO_FREE char *candidate = text_format("%s%u%s", before, number, after);

		*fd = open(candidate, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
		if (*fd >= 0) {
			*path = text_copy(candidate);
			return NULL;
		}
		if (errno != EEXIST || number == UINT_MAX)
			return error_append(error_system(errno, "cannot create %s", candidate),
					    WAY_OUT);
	}
}
