#include "config/file/encoding.h"

#include <errno.h>
#include <iconv.h>

#include "base/file.h"
#include "base/text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* The encoding that the byte-order mark names, or NULL for UTF-8. */
static const char *encoding_of_mark(const char *bytes)
{
	if (text_starts_with(bytes, "\xff\xfe"))
		return "UTF-16LE";
	return text_starts_with(bytes, "\xfe\xff") ? "UTF-16BE" : NULL;
}

/* The converted bytes with a NUL after them, or NULL. `size` is of the input, then the output. */
static char *convert(const char *to, const char *from, char *bytes, size_t *size)
{
	iconv_t converter = iconv_open(to, from);

	if (converter == (iconv_t)-1)
		return NULL;
	size_t room = *size * 4;
	char *converted = memory_zeroed(room + 1, 1), *out = converted;
	bool failed = iconv(converter, &bytes, size, &out, &room) == (size_t)-1;

	iconv_close(converter);
	*size = out - converted;
	if (!failed)
		return converted;
	free(converted);
	return NULL;
}

struct error *encoding_read(int fd, size_t limit, struct encoding *encoding, char **text)
{
	size_t size;
	AUTO_FREE char *bytes = file_read_all(fd, limit, &size);

	if (!bytes && errno == EFBIG)
		return error_new("the file is larger than %zu kB", limit >> 10);
	if (!bytes)
		return error_system(errno, "cannot read the file");
	encoding->name = encoding_of_mark(bytes);
	AUTO_FREE char *converted =
		encoding->name ? convert("UTF-8", encoding->name, bytes, &size) : NULL;
	const char *decoded = encoding->name ? converted : bytes;

	if (!decoded || strlen(decoded) != size)
		return error_new("this is not a text file in UTF-8 or in UTF-16 with a "
				 "byte-order mark, or it is damaged; save it as UTF-8");
	encoding->has_mark = text_starts_with(decoded, BYTE_ORDER_MARK);
	*text = text_copy(decoded + (encoding->has_mark ? strlen(BYTE_ORDER_MARK) : 0));
	return NULL;
}

struct error *encoding_write(int fd, const struct encoding *encoding, const char *text)
{
	AUTO_FREE char *marked =
		text_format("%s%s", encoding->has_mark ? BYTE_ORDER_MARK : "", text);
	size_t size = strlen(marked);
	AUTO_FREE char *converted =
		encoding->name ? convert(encoding->name, "UTF-8", marked, &size) : NULL;

	if (encoding->name && !converted)
		return error_new("cannot write the text as %s", encoding->name);
	if (!file_write_all(fd, converted ? converted : marked, size))
		return error_system(errno, "cannot write");
	return NULL;
}

size_t encoding_line_length(const char *text)
{
	return strcspn(text, "\r\n");
}

size_t encoding_line_end_length(const char *end)
{
	return end[0] == '\r' && end[1] == '\n' ? 2 : end[0] != '\0';
}
