/* Other tools' formats. Each is one descriptor, and a row in formats.c. */
#pragma once

#include <stdio.h>

#include "profile/query/selection.h"

/* What to write: the samples of a selection that pass a filter. */
struct export_source {
	struct profile *profile; /* the selection's */
	const struct selection *selection;
	const struct filter *filter;
};

struct export_format {
	const char *name;
	const char *about;
	const char *extension; /* with its dot */
	bool is_binary;
	/* Adds what a reader should know to the notes. Check the stream for errors afterwards. */
	void (*write)(const struct export_source *source, FILE *out, text_list *notes);
};

extern const struct export_format folded_format, pprof_format, firefox_format;

#define EXPORT_FORMAT_COUNT 3
extern const struct export_format *const export_formats[EXPORT_FORMAT_COUNT];

/* By its name; without one, by how the path ends, and else folded. */
struct error *export_format_find(const char *name, const char *path,
				 const struct export_format **format);
