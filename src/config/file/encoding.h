/* Text files as editors save them: in UTF-8, or in UTF-16 with a byte-order mark. */
#pragma once

#include "base/error.h"

/* How a file was saved, so that it can be saved the same way again. */
struct encoding {
	const char *name; /* as iconv knows it; NULL for UTF-8, whose bytes pass unchecked */
	bool has_mark;
};

/* Reads the rest of a file, at most `limit` bytes, as UTF-8 text that the caller frees. */
struct error *encoding_read(int fd, size_t limit, struct encoding *encoding, char **text);

struct error *encoding_write(int fd, const struct encoding *encoding, const char *text);

/* The length of the line at `text`, without its end; and of the LF, CRLF or CR at `end`. */
size_t encoding_line_length(const char *text);
size_t encoding_line_end_length(const char *end);
