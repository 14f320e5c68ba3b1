/*
 * The text of an INI file and where its sections and values are, so that one value can change
 * while every other byte stays.
 */
#pragma once

#include "base/text.h"
#include "config/file/encoding.h"

/* A section's heading or a key. Positions are offsets in the text. */
struct document_entry {
	char *section;
	char *name; /* NULL for a heading */
	char *value;
	unsigned int line;
	size_t line_start, line_end;   /* without the line's end */
	size_t value_start, value_end; /* without quotes */
};

struct document {
	char *text;
	struct encoding encoding;
	VECTOR(struct document_entry) entries;
	size_t body_end; /* the start of a closing `end` line, or else the end of the text */
};

/* Reads a file into a zeroed document; an `fd` of -1 gives an empty one. Errors name `path`. */
struct error *document_read(struct document *document, int fd, const char *path);

/* Changes the key's last occurrence, or adds it. Fails if it would not be read back the same. */
struct error *document_set(struct document *document, const char *section, const char *name,
			   const char *value);

void document_free(struct document *document);

#define AUTO_DOCUMENT CLEANUP(document_free)
