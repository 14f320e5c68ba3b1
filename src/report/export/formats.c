#include "report/export/formats.h"

const struct export_format *const export_formats[EXPORT_FORMAT_COUNT] = {
	&folded_format,
	&pprof_format,
	&firefox_format,
};

struct error *export_format_find(const char *name, const char *path,
				 const struct export_format **format)
{
	AUTO_FREE char *names = NULL;

	*format = &folded_format;
	array_for_each(known, export_formats) {
		if (name ? !strcmp(name, (*known)->name) :
			   text_ends_with(path, (*known)->extension)) {
			*format = *known;
			return NULL;
		}
		text_append(&names, "%s%s", names ? ", " : "", (*known)->name);
	}
	return name ? error_usage("no format \"%s\"; --format takes %s", name, names) : NULL;
}
