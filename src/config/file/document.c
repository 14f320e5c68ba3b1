#include "config/file/document.h"

#include <ini.h>
#include <stdio.h>
#include <strings.h>

#define LARGEST_FILE (1 << 20)

/* What inih's reader and handler share. */
struct scan {
	struct document *document;
	size_t next;		    /* where the next line starts */
	struct document_entry line; /* the positions of the line that inih has now */
	bool is_heading;
	bool heading_pending;
	unsigned int wrong_line;
};

/* With the blanks that come of pasting from a page, joining files, or DOS's end of file. */
static const char *const blanks[] = { " ",	  "\t",		  "\f",		 "\x1a",
				      "\xc2\xa0", "\xef\xbb\xbf", "\xe2\x80\x8b" };

static size_t blank_at(const char *text, size_t start, size_t end, bool from_end)
{
	array_for_each(blank, blanks) {
		size_t length = strlen(*blank);

		if (length <= end - start &&
		    !memcmp(text + (from_end ? end - length : start), *blank, length))
			return length;
	}
	return 0;
}

static void trim(const char *text, size_t *start, size_t *end)
{
	for (size_t length; (length = blank_at(text, *start, *end, true));)
		*end -= length;
	for (size_t length; (length = blank_at(text, *start, *end, false));)
		*start += length;
}

static char *trimmed_copy(const char *text)
{
	size_t start = 0, end = strlen(text);

	trim(text, &start, &end);
	return text_format("%.*s", (int)(end - start), text + start);
}

/* The first of the characters between two positions, or `end`. */
static size_t find_any(const char *text, size_t start, size_t end, const char *characters)
{
	while (start < end && !strchr(characters, text[start]))
		start++;
	return start;
}

/* A value ends at a semicolon, unless it is in quotes. */
static void locate_value(const char *text, size_t start, struct document_entry *line)
{
	size_t end = find_any(text, start, line->line_end, ";");

	trim(text, &start, &end);
	line->value_start = start;
	line->value_end = end;
	if (start == end || (text[start] != '"' && text[start] != '\''))
		return;
	size_t quote = find_any(text, start + 1, line->line_end, (char[]){ text[start], '\0' });

	if (quote == line->line_end)
		return;
	size_t rest = quote + 1, comment = find_any(text, rest, line->line_end, ";");

	trim(text, &rest, &comment);
	if (rest == comment) {
		line->value_start = start + 1;
		line->value_end = quote;
	}
}

/* Moves to the next line that is not blank, a comment or `end`, and gives its bounds. */
static bool next_statement(struct scan *scan, size_t *start, size_t *end)
{
	const char *text = scan->document->text;
	struct document_entry *line = &scan->line;

	while (text[scan->next]) {
		line->line++;
		line->line_start = *start = scan->next;
		line->line_end = *start + encoding_line_length(text + *start);
		scan->next = line->line_end + encoding_line_end_length(text + line->line_end);
		*end = find_any(text, *start, line->line_end, ";");
		trim(text, start, end);
		if (*start == *end || text[*start] == '#')
			continue;
		if (*end - *start == strlen("end") && !strncasecmp(text + *start, "end", 3)) {
			scan->document->body_end = line->line_start;
			continue;
		}
		scan->document->body_end = SIZE_MAX;
		return true;
	}
	return false;
}

/*
 * inih takes an indented key for a continuation and cuts long lines, so it gets each statement
 * without its indent and its value, which stays in the text. It reports only keys, so a heading
 * is followed by a nameless one.
 */
static char *give_line(char *buffer, int size, void *context)
{
	struct scan *scan = context;
	const char *text = scan->document->text;
	size_t start, end;

	if (scan->heading_pending) {
		scan->heading_pending = false;
		text_set(buffer, size, "=");
		return buffer;
	}
	if (scan->wrong_line || !next_statement(scan, &start, &end))
		return NULL;
	scan->is_heading = scan->heading_pending = text[start] == '[';
	size_t stop = find_any(text, start, end, scan->is_heading ? "]" : "=:");
	size_t rest = MIN(stop + 1, end);

	if (scan->is_heading)
		trim(text, &rest, &end);
	if (rest == stop || (scan->is_heading && rest < end && text[rest] != '#')) {
		scan->wrong_line = scan->line.line;
		return NULL;
	}
	locate_value(text, rest, &scan->line);
	snprintf(buffer, size, "%.*s%c", (int)MIN(stop - start, (size_t)size - 4), text + start,
		 text[stop]);
	return buffer;
}

static int take_entry(void *context, const char *section, const char *name,
		      UNUSED const char *value)
{
	struct scan *scan = context;
	struct document_entry entry = scan->line;

	entry.section = trimmed_copy(section);
	if (!scan->is_heading) {
		entry.name = trimmed_copy(name);
		entry.value = memory_zeroed(entry.value_end - entry.value_start + 1, 1);
		memcpy(entry.value, scan->document->text + entry.value_start,
		       entry.value_end - entry.value_start);
	}
	vector_push(&scan->document->entries, entry);
	return true;
}

static void free_entries(struct document *document)
{
	vector_for_each(entry, &document->entries) {
		free(entry->section);
		free(entry->name);
		free(entry->value);
	}
	vector_free(&document->entries);
}

/* Returns the number of the first line that is not INI, or 0. */
static unsigned int scan_text(struct document *document)
{
	struct scan scan = { .document = document };

	free_entries(document);
	document->body_end = SIZE_MAX;
	if (ini_parse_stream(give_line, &scan, take_entry, &scan) && !scan.wrong_line)
		scan.wrong_line = scan.line.line;
	document->body_end = MIN(document->body_end, strlen(document->text));
	return scan.wrong_line;
}

struct error *document_read(struct document *document, int fd, const char *path)
{
	if (fd < 0)
		document->text = text_copy("");
	else
		TRY(error_wrap(
			encoding_read(fd, LARGEST_FILE, &document->encoding, &document->text), "%s",
			path));
	unsigned int wrong_line = scan_text(document);

	if (wrong_line)
		return error_new("%s:%u: expected [section], key=value, or a comment after ; or #",
				 path, wrong_line);
	return NULL;
}

/* With a NULL name, the section's last entry of any kind. */
static const struct document_entry *find_last(const struct document *document, const char *section,
					      const char *name)
{
	const struct document_entry *last = NULL;

	vector_for_each(entry, &document->entries)
		if (!strcasecmp(entry->section, section) &&
		    (!name || (entry->name && !strcasecmp(entry->name, name))))
			last = entry;
	return last;
}

static const char *line_end_of(const char *text)
{
	const char *end = text + encoding_line_length(text);

	if (*end != '\r')
		return "\n";
	return end[1] == '\n' ? "\r\n" : "\r";
}

static char *splice(const char *text, size_t start, size_t end, const char *replacement)
{
	return text_format("%.*s%s%s", (int)start, text, replacement, text + end);
}

static char *with_key_added(const struct document *document, const char *section, const char *name,
			    const char *value)
{
	const struct document_entry *last = find_last(document, section, NULL);
	const char *text = document->text, *newline = line_end_of(text);
	size_t at = last ? last->line_end : document->body_end;
	AUTO_FREE char *added = NULL;

	if (last) {
		const char *line = text + last->line_start;

		text_append(&added, "%s%.*s%s=%s", newline, (int)strspn(line, " \t"), line, name,
			    value);
	} else {
		if (at)
			text_append(&added, "%s%s", strchr("\r\n", text[at - 1]) ? "" : newline,
				    newline);
		text_append(&added, "[%s]%s%s=%s%s", section, newline, name, value, newline);
	}
	return splice(text, at, at, added);
}

struct error *document_set(struct document *document, const char *section, const char *name,
			   const char *value)
{
	const struct document_entry *entry = find_last(document, section, name);
	char *text = entry ? splice(document->text, entry->value_start, entry->value_end, value) :
			     with_key_added(document, section, name, value);

	free(document->text);
	document->text = text;
	entry = scan_text(document) ? NULL : find_last(document, section, name);
	if (!entry || strcmp(entry->value, value) != 0)
		return error_new("'%s' would not be read back the same: in the file a semicolon "
				 "starts a comment, and quotes around a value are dropped",
				 value);
	return NULL;
}

void document_free(struct document *document)
{
	free_entries(document);
	free(document->text);
	document->text = NULL;
}
